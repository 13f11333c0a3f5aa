# test_opencl.py runs these through `quince run`.
executable(
  'opencl-tests',
  files('main.c', 'test_images.c', 'test_language.c', 'test_launches.c'),
  c_args: '-DCL_TARGET_OPENCL_VERSION=300',
  dependencies: [dep_qn_scenes, dependency('OpenCL'), dep_m],
)
