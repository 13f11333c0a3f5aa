lib_quince_node = shared_library(
  'quince-node',
  files('libc.c', 'libdrm.c'),
  dependencies: [dep_qn_base, dep_qn_uapi, dep_dl],
  install: true,
  install_tag: 'runtime',
)
