# Test programs by name. tests/meson.build registers them, since Mesa's own suite is not run.
qn_compiler_tests = {}

qn_compiler_tests += {'variants': executable(
  'test-variants', 'test_variants.c',
  dependencies: [dep_qn_glsl, dep_qn_test],
  link_language: 'cpp',
  link_args: ld_args_gc_sections,
)}

subdir('backend')
