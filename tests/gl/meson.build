gl_tests = executable(
  'gl-tests',
  files(
    'harness.c',
    'main.c',
    'test_draws.c',
    'test_feedback.c',
    'test_framebuffers.c',
    'test_ordering.c',
    'test_textures.c',
  ),
  dependencies: [dependency('cmocka'), dependency('egl'), dependency('glesv2'), dep_m, dep_threads],
)

test('gl', python, args: [files('run_modes.py'), gl_tests], timeout: 600)
