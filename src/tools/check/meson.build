check_dependencies = [dep_qn_commands, dep_qn_device, dep_qn_sim_base, dep_qn_trace]
dep_qn_check = declare_dependency(
  link_with: static_library(
    'qn_check',
    files('catalogue.c', 'compute.c', 'evidence.c', 'images.c', 'observe.c', 'render.c', 'rig.c',
          'side.c', 'experiments/arithmetic.c', 'experiments/control.c', 'experiments/depth.c',
          'experiments/draws.c', 'experiments/fragments.c', 'experiments/raster.c',
          'experiments/sampling.c', 'experiments/system.c'),
    hw_assumptions,
    dependencies: check_dependencies,
  ),
  dependencies: check_dependencies,
)
