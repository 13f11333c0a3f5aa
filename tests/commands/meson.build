# These link scripted_pool.c in place of the device, so that every address is the test's choice.
foreach name : ['launch', 'overflow', 'records', 'render', 'state']
  test('commands/' + name, executable(
    'test_' + name, 'test_@0@.c'.format(name), 'expect.c', 'scripted_pool.c',
    dependencies: [dep_qn_test, dep_qn_commands, dep_qn_isa],
  ))
endforeach

test('commands/descriptors', executable(
  'test_descriptors', 'test_descriptors.c', 'metal_formats.c',
  dependencies: [dep_qn_test, dep_qn_commands],
))
