# The parts of Quince that are built inside Mesa's tree, because libgallium links them.
# tools/setup/mesa links this file, src/compiler, src/geometry, src/gallium and tests/compiler into
# one folder.

dep_qn_driver = dependency('quince-driver')
qn_with_tests = dep_qn_driver.get_variable('with_tests') == 'true'

# As system headers, Mesa's are not held to Quince's warnings.
qn_mesa_includes = []
foreach folder : ['include', 'src', 'src/compiler', 'src/compiler/nir', 'src/compiler/glsl',
                  'src/mesa', 'src/mapi', 'src/gallium/include', 'src/gallium/auxiliary']
  qn_mesa_includes += include_directories('../../../..' / folder, is_system: true)
endforeach

dep_qn_mesa = declare_dependency(
  include_directories: qn_mesa_includes,
  compile_args: dep_qn_driver.get_variable('c_args').split(),
  dependencies: [dep_qn_driver, idep_nir, idep_mesautil],
)

subdir('compiler')
subdir('geometry')
subdir('gallium')

if qn_with_tests
  dep_qn_test = dependency('quince-test')
  subdir('tests')
endif
