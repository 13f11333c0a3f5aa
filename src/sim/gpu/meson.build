# Unless it is asked by name, GCC vectorises only loops whose count it knows.
sim_gpu_vectorised = []
foreach unit, arguments : qn_vector_units
  sim_gpu_vectorised += static_library(
    'qn_sim_gpu_' + unit,
    files('assemble.c', 'background.c', 'depth_stencil.c', 'interpolate.c', 'raster.c', 'shade.c',
          'triangles.c', 'vertices.c'),
    c_args: arguments + '-ftree-vectorize',
    dependencies: dep_qn_sim_image,
  )
endforeach

dep_qn_sim_gpu = declare_dependency(
  link_with: static_library(
    'qn_sim_gpu',
    files('arena.c', 'binner.c', 'clip.c', 'coefficient_table.c', 'compute.c',
          'draw_rules.c', 'draw_state.c', 'pool.c', 'ppp.c', 'registers.c', 'render.c', 'shapes.c',
          'spans.c', 'stage.c', 'stream.c', 'tile.c', 'vdm.c', 'worker.c'),
    link_whole: sim_gpu_vectorised,
    dependencies: dep_qn_sim_image,
  ),
  dependencies: dep_qn_sim_image,
)
