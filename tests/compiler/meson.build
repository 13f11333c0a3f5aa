qn_compiler_tests = {}

qn_compiler_tests += {'variants': executable(
  'test-variants', 'test_variants.c',
  dependencies: [dep_qn_glsl, dep_qn_test],
  link_language: 'cpp',
  link_args: '-Wl,--gc-sections',
)}

subdir('backend')
subdir('backend/random')

foreach name, program : qn_compiler_tests
  test(name, program, depends: lib_quince_sim, timeout: 120,
       env: qn_test_environment + {'QUINCE_SHADERS': meson.project_source_root() / 'tests/shaders'})
endforeach
