test('check/rig', executable('test_rig', 'test_rig.c', dependencies: [dep_qn_test, dep_qn_check]),
     depends: lib_quince_sim, env: qn_test_environment)
