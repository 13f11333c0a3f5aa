qn_runtime_files = files(
  'descriptors.c',
  'dispatch.c',
  'draw.c',
  'formats.c',
  'job.c',
  'pass.c',
  'planes.c',
  'programs.c',
  'runtime.c',
)

dep_qn_runtime = declare_dependency(
  link_with: static_library('qn_runtime', qn_runtime_files, dependencies: dep_qn_geometry,
                            pic: true),
  dependencies: dep_qn_geometry,
)
