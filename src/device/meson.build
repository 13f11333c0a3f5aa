device_dependencies = [dep_qn_uapi, dep_qn_base, dep_qn_hw]
dep_qn_device = declare_dependency(
  link_with: static_library(
    'qn_device',
    files('bo.c', 'cache.c', 'device.c', 'heap.c', 'node.c', 'pool.c', 'queue.c', 'sharing.c', 'shim.c'),
    dependencies: device_dependencies,
  ),
  dependencies: device_dependencies,
)

# For tests, which run from the build folder and not from an installed tree.
qn_test_environment = {'QUINCE_SIM_LIBRARY': lib_quince_sim.full_path()}
