# gpu.c takes the place of the GPU model, so it is linked whole and first.
firmware_test_host = static_library(
  'firmware_test_host', files('boot.c', 'gpu.c', 'memory.c', 'submit.c'),
  dependencies: [dep_qn_test, dep_qn_sim_base],
)

foreach name : ['boot', 'faults', 'rules', 'work']
  test('firmware-' + name, executable(
    'test_' + name, 'test_' + name + '.c',
    link_whole: firmware_test_host,
    dependencies: [dep_qn_test, dep_qn_sim_firmware],
  ))
endforeach
