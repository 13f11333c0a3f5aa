backend_test_sources = {
  'arithmetic': files('kernel.c'),
  'kernels': files('kernel.c'),
  'validators': [],
  'code': files('random/generate.c', 'random/print.c'),
}

foreach name, sources : backend_test_sources
  qn_compiler_tests += {'backend-' + name: executable(
    'test-backend-' + name, 'test_@0@.c'.format(name), sources,
    dependencies: [dep_qn_glsl, dep_qn_test],
    link_language: 'cpp',
    link_args: '-Wl,--gc-sections',
  )}
endforeach
