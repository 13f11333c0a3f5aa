# The driver is built inside Mesa's tree, because Mesa's libraries link it and it uses Mesa's.
# tools/setup/mesa links this folder to src/quince there.

dep_qn_below = dependency('quince-below-driver')
qn_c_args = dep_qn_below.get_variable('c_args').split()

# As system headers, Mesa's are not held to Quince's warnings.
qn_util_includes = [include_directories('../../include', '..', is_system: true)]
dep_qn_util = declare_dependency(
  include_directories: qn_util_includes,
  compile_args: pre_args + qn_c_args,
  dependencies: [dep_qn_below, idep_mesautil],
)

subdir('device')
subdir('layout')
subdir('commands')

if with_gallium_quince
  qn_mesa_includes = []
  foreach folder : ['compiler', 'compiler/nir', 'compiler/glsl', 'mesa', 'mapi', 'gallium/include',
                    'gallium/auxiliary']
    qn_mesa_includes += include_directories('..' / folder, is_system: true)
  endforeach
  dep_qn_mesa = declare_dependency(
    include_directories: qn_mesa_includes,
    dependencies: [dep_qn_util, dep_qn_commands, idep_nir],
  )

  subdir('compiler')
  subdir('geometry')
  subdir('gallium')
endif
