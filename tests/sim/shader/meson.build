shader_test_dependencies = [dep_qn_test, dep_qn_sim_shader, dep_jansson]
shader_test_machine = static_library(
  'shader_test_machine', 'machine.c', 'random_program.c',
  dependencies: shader_test_dependencies,
)

shader_tests = ['arithmetic', 'compute', 'graphics', 'memory', 'random', 'recorded']
if with_llvm
  shader_tests += 'host_code'
endif

foreach name : shader_tests
  test('shader-' + name, executable(
    'test_' + name, 'test_' + name + '.c',
    link_with: shader_test_machine,
    dependencies: shader_test_dependencies,
  ), timeout: 120)
endforeach
