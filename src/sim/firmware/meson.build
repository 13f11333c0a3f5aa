dep_qn_sim_firmware = declare_dependency(
  link_with: static_library(
    'qn_sim_firmware',
    files(
      'cleaning.c', 'complete.c', 'compute.c', 'control.c', 'init_data.c', 'job.c', 'job_space.c', 'machine.c',
      'main.c', 'memory.c', 'objects.c', 'pool.c', 'queue.c', 'recovery.c', 'render.c', 'rings.c',
      'rtkit.c', 'schedule.c', 'vertex_buffer.c', 'work.c',
    ),
    dependencies: dep_qn_sim_gpu,
    pic: true,
  ),
  dependencies: dep_qn_sim_gpu,
)
