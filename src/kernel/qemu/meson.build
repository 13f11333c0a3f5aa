# The simulator's server for a guest of QEMU. The guest's side is in ../linux, which Kbuild builds.
executable(
  'quince-qemu',
  files('main.c', 'server.c'),
  dependencies: dep_qn_sim_firmware,
  link_depends: layers_checked,
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)
