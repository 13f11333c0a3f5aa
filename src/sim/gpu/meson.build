dep_qn_sim_gpu = declare_dependency(
  link_with: static_library(
    'qn_sim_gpu',
    files('arena.c', 'compute.c', 'pool.c', 'render.c', 'stage.c', 'stream.c', 'worker.c'),
    dependencies: dep_qn_sim_image,
  ),
  dependencies: dep_qn_sim_image,
)
