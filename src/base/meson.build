dep_qn_base = declare_dependency(
  link_with: static_library(
    'qn_base',
    files('cpu.c', 'debug.c', 'install.c', 'intervals.c', 'loss.c', 'replace.c'),
    include_directories: inc_qn,
  ),
  include_directories: inc_qn,
  dependencies: [dep_threads, dep_m, dep_dl],
)
