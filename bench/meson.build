# An ordinary GL program: it links libglvnd, and nothing of the driver.
executable(
  'quince-demo',
  files('demo/main.c', 'demo/materials.c', 'demo/scene.c', 'demo/surface.c', 'demo/world.c'),
  include_directories: inc_qn,
  dependencies: [dependency('egl'), dependency('glesv2'), dependency('x11'), dep_png, dep_m],
  install: true,
  install_tag: 'runtime',
)

executable(
  'quince-scaling',
  files('demo/surface.c', 'scaling.c'),
  include_directories: inc_qn,
  dependencies: [dependency('egl'), dependency('glesv2'), dependency('x11'), dep_png],
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)

executable(
  'quince-compute',
  files('compute/kernels.c', 'compute/main.c', 'demo/surface.c'),
  include_directories: inc_qn,
  dependencies: [dependency('egl'), dependency('glesv2'), dependency('x11'), dep_png, dep_m],
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)

executable(
  'state-cost',
  files('demo/surface.c', 'state_cost.c'),
  include_directories: inc_qn,
  dependencies: [dependency('egl'), dependency('glesv2'), dependency('x11'), dep_png],
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)

executable('draw-cost', 'draw_cost.c', dependencies: [dependency('egl'), dependency('glesv2')],
           install: true, install_dir: get_option('libexecdir'), install_tag: 'runtime')
