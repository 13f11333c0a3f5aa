lib_quince_node = shared_library(
  'quince-node',
  files('libc.c', 'libdrm.c'),
  dependencies: [dep_qn_base, dep_qn_uapi, dep_dl],
  install: true,
  install_tag: 'runtime',
)

if get_option('gl')
  shared_module(
    'quince-glx-vendor',
    files('glx_vendor.c'),
    dependencies: [dep_qn_base, dep_dl,
                   dependency('gl').partial_dependency(compile_args: true)],
    link_args: '-Wl,-soname,libGLX_quince.so.0',
    install: true,
    install_tag: 'runtime',
  )
endif
