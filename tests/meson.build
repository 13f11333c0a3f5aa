# tests/compiler is entered from inside Mesa's tree (mesa/meson.build), and pytest runs tests/cli.
subdir('isa')
subdir('layout')
subdir('commands')
subdir('device')
subdir('kernel')
subdir('trace')
subdir('sim/shader')
subdir('sim/image')
subdir('sim/gpu')
subdir('sim/firmware')

if get_option('gl')
  subdir('gl')
  subdir('compiler/backend/random')
  foreach name, program : subproject('mesa').get_variable('qn_compiler_tests')
    test(name, program, depends: lib_quince_sim, timeout: 120,
         env: qn_test_environment + {'QUINCE_SHADERS': meson.current_source_dir() / 'shaders'})
  endforeach
endif
if get_option('fuzz')
  subdir('fuzz')
endif
