test('layout', executable(
  'test_layout', 'test_layout.c',
  dependencies: [dep_qn_test, dep_qn_layout],
))
