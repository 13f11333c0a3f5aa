# The driver is built inside Mesa's tree, because Mesa's libraries link it and it uses Mesa's.
# tools/setup/mesa links this folder to src/quince there.

dep_qn_below = dependency('quince-below-driver')
qn_c_args = dep_qn_below.get_variable('c_args').split()

# As system headers, Mesa's are not held to Quince's warnings.
qn_util_headers = declare_dependency(include_directories: [inc_include, inc_src]).as_system()
dep_qn_util = declare_dependency(
  compile_args: pre_args + qn_c_args,
  dependencies: [dep_qn_below, qn_util_headers, idep_mesautil],
)

subdir('device')
subdir('layout')
subdir('commands')

if with_gallium_quince
  qn_mesa_headers = declare_dependency(
    include_directories: [inc_compiler, inc_glsl, inc_mesa, inc_mapi, inc_gallium, inc_gallium_aux],
    dependencies: idep_nir_headers.as_system(),
  ).as_system()
  dep_qn_mesa = declare_dependency(
    dependencies: [dep_qn_util, dep_qn_commands, qn_mesa_headers, idep_nir],
  )

  subdir('compiler')
  subdir('kernels')
  subdir('geometry')
  subdir('runtime')
  subdir('rays')
  subdir('gallium')
  subdir('vulkan')
endif
