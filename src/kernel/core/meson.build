dep_qn_uapi = declare_dependency(dependencies: dep_drm.partial_dependency(compile_args: true))

core_dependencies = [dep_qn_uapi, dep_qn_base, dep_qn_hw]
dep_qn_core = declare_dependency(
  link_with: static_library(
    'qn_core',
    files(
      'block.c', 'check.c', 'command.c', 'context.c', 'device.c', 'encode.c', 'events.c',
      'init_data.c', 'job.c', 'mailbox.c', 'pool.c', 'publish.c', 'queue.c', 'recovery.c',
      'retire.c', 'space.c', 'timestamps.c', 'vertex_buffer.c', 'vm.c',
    ),
    dependencies: core_dependencies,
  ),
  dependencies: core_dependencies,
)
