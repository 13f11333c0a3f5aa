dep_qn_device = declare_dependency(
  link_with: static_library(
    'qn_device',
    files(
      'addresses.c', 'allocator.c', 'bo.c', 'cache.c', 'device.c', 'heap.c', 'node.c', 'pool.c',
      'queue.c', 'sharing.c', 'shim.c', 'timeline.c', 'unbinds.c',
    ),
    dependencies: dep_qn_util,
  ),
  dependencies: dep_qn_util,
)
