# Rusticl, with a Gallium driver of its own.
qn_rusticl_symbols = meson.project_source_root() / 'src/gallium/targets/rusticl/rusticl.sym'
shared_library(
  'OpenCL_quince',
  files('bindings.c', 'calls.c', 'context.c', 'exact_fma.c', 'kernels.c', 'launch.c', 'loader.c', 'lower_images.c',
        'lower_kernel.c', 'narrow_offsets.c', 'prepare.c', 'private_arrays.c', 'screen.c'),
  include_directories: inc_rusticl,
  link_whole: librusticl,
  link_with: libgalliumvl_stub,
  dependencies: [driver_quince, qn_gallium_dependencies, idep_vtn],
  link_args: [ld_args_build_id, ld_args_gc_sections, ld_args_bsymbolic,
              '-Wl,-z,nodelete', '-Wl,--version-script=' + qn_rusticl_symbols],
  install: true,
  install_tag: 'runtime',
)
