gpu_rig = static_library(
  'gpu_rig', 'programs.c', 'rig.c',
  dependencies: [dep_qn_test, dep_qn_sim_gpu],
)

foreach name : ['draws', 'fragments', 'raster', 'rules', 'streams']
  test('gpu-' + name, executable(
    'test_' + name, 'test_' + name + '.c',
    link_with: gpu_rig,
    link_args: name == 'draws' ? ['-Wl,--wrap=aligned_alloc'] : [],
    dependencies: [dep_qn_test, dep_qn_sim_gpu],
  ))
endforeach
