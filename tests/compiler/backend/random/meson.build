# An ordinary OpenGL ES program, so it is built outside Mesa's tree. test_random_programs.py runs it.
executable(
  'random-programs',
  files('evaluate.c', 'generate.c', 'print.c', 'test_results.c',
        '../../../gl/harness.c', '../../../gl/main.c'),
  include_directories: include_directories('../../../gl'),
  dependencies: [dep_qn_scenes, dependency('egl'), dependency('glesv2'), dep_m],
)
