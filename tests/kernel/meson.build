test('kernel/encoders', executable(
  'test_encoders', 'test_encoders.c',
  dependencies: [dep_qn_test, dep_qn_core],
), protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
