backend_test_sources = {
  'arithmetic': files('test_arithmetic.c'),
  'calls': files('test_calls.c'),
  'code': files('test_code.c', 'random/generate.c', 'random/print.c'),
  'handles': files('test_handles.c'),
  'kernels': files('test_kernels.c'),
  'memory': files('test_memory.c'),
  'random-kernels': files('random/test_kernels.c'),
  'subgroups': files('test_subgroups.c'),
  'validators': files('test_validators.c'),
  'widths': files('test_widths.c'),
}

# These run on the simulator's interpreter, and again compiled to host code.
backend_tests_of_both_engines = [
  'calls', 'handles', 'memory', 'random-kernels', 'subgroups', 'widths',
]

# These look only at results, so they also hold when the compiler chooses other instructions.
backend_tests_of_results = [
  'arithmetic', 'calls', 'handles', 'random-kernels', 'subgroups', 'widths',
]

lib_test_kernels = static_library('test_kernels', 'kernel.c', 'reference.c',
                                  dependencies: [dep_qn_glsl, dep_qn_test])

foreach name, sources : backend_test_sources
  program = executable(
    'test-backend-' + name, sources,
    dependencies: [dep_qn_glsl, dep_qn_test],
    link_with: lib_test_kernels,
    link_language: 'cpp',
    link_args: '-Wl,--gc-sections',
  )
  if name in backend_tests_of_results
    test('backend-@0@-proven'.format(name), program, depends: lib_quince_sim, timeout: 300,
         env: qn_test_environment + {'QUINCE_DEBUG': 'proven'})
  endif
  if name not in backend_tests_of_both_engines
    qn_compiler_tests += {'backend-' + name: program}
    continue
  endif
  foreach engine : ['interp', 'jit']
    test('backend-@0@-@1@'.format(name, engine), program, depends: lib_quince_sim, timeout: 300,
         env: qn_test_environment + {'QUINCE_DEBUG': engine})
  endforeach
endforeach

# These draw, so they need the runtime. They must pass even if the GPU lets dead lanes write.
lib_test_canvas = static_library('test_canvas', 'canvas.c',
                                 dependencies: [dep_qn_glsl, dep_qn_runtime, dep_qn_test])

foreach name : ['fragments', 'indices']
  program = executable(
    'test-backend-' + name, 'test_' + name + '.c',
    dependencies: [dep_qn_glsl, dep_qn_runtime, dep_qn_test],
    link_with: lib_test_canvas,
    link_language: 'cpp',
    link_args: '-Wl,--gc-sections',
  )
  foreach engine, alteration : {'interp': 'dead-lane-writes', 'jit': ''}
    test('backend-@0@-@1@'.format(name, engine), program, depends: lib_quince_sim, timeout: 300,
         env: qn_test_environment + {'QUINCE_DEBUG': engine, 'QUINCE_SIM_ALTER': alteration})
  endforeach
endforeach
