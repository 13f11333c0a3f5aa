layers_checked = custom_target(
  output: 'layers.stamp',
  depfile: 'layers.d',
  command: [python, '-B', files('../tools/check_layers.py'), meson.current_source_dir(),
            '--stamp', '@OUTPUT@'],
  build_by_default: true,
)

# From the bottom of the stack to the top.
subdir('isa')
subdir('sim')
subdir('kernel/core')
subdir('kernel/shim')
subdir('kernel/preload')
subdir('kernel/qemu')
subdir('device')
subdir('layout')
subdir('commands')
subdir('trace')
subdir('check')
subdir('cli')
