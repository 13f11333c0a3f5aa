foreach name : ['device', 'heap', 'shim_memory', 'shim_submit', 'shim_sync', 'uapi']
  test(
    'device/' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
               dependencies: [dep_qn_test, dep_qn_device, dep_qn_shim]),
    env: qn_test_environment,
    depends: lib_quince_sim,
    protocol: 'tap',
  )
endforeach
