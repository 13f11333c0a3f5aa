test('kernel/encoders', executable(
  'test_encoders', 'test_encoders.c',
  dependencies: [dep_qn_test, dep_qn_core],
))

test('kernel/intervals', executable(
  'test_intervals', 'test_intervals.c',
  dependencies: [dep_qn_test, dep_qn_base],
))

# Each test, and the functions that it puts its own in front of.
foreach name, wrapped : {
  'allocation': ['malloc', 'calloc', 'reallocarray', 'free', 'qn_machine_clean'],
  'public': ['qn_host_now_ns'],
  'recovery': ['qn_host_now_ns'],
  'scale': [],
  'work': [],
}
  wraps = []
  foreach function : wrapped
    wraps += '-Wl,--wrap=' + function
  endforeach
  test('kernel/' + name, executable(
    'test_' + name, 'test_@0@.c'.format(name), 'scene.c',
    dependencies: dep_qn_test_client,
    link_args: wraps,
  ))
endforeach
