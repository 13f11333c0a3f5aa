qn_commands_dependencies = [dep_qn_layout, dep_qn_device]
dep_qn_commands = declare_dependency(
  link_with: static_library(
    'qn_commands',
    files(
      'code.c', 'coefficients.c', 'compute.c', 'descriptors.c', 'launch.c', 'pools.c',
      'ppp.c', 'render.c', 'render_command.c', 'vdm.c',
    ),
    dependencies: qn_commands_dependencies,
  ),
  dependencies: qn_commands_dependencies,
)
