# The tests named uapi_* also run on the render node that QUINCE_TEST_NODE names.
test_client_dependencies = [dep_qn_test, dep_qn_commands, dep_qn_isa, dep_qn_shim]
dep_qn_test_client = declare_dependency(
  link_with: static_library('qn_test_client', 'client.c', 'everything.c',
                            dependencies: test_client_dependencies),
  dependencies: test_client_dependencies,
)

foreach name : ['device', 'heap', 'memory', 'sync', 'uapi', 'uapi_allocation', 'uapi_memory', 'uapi_recovery',
                'uapi_sharing', 'uapi_submit', 'uapi_sync']
  test(
    'device/' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: dep_qn_test_client),
    env: qn_test_environment,
    depends: lib_quince_sim,
  )
endforeach
