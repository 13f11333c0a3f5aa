sim_image_vector_libraries = []
foreach unit, unit_args : qn_vector_units
  sim_image_vector_libraries += static_library(
    'qn_sim_image_' + unit,
    files('sample_rgba8.c', 'sample_vector.c', 'tile_vector.c', 'vector_filter.c'),
    c_args: unit_args + ['-O3', '-fno-trapping-math'],
    dependencies: dep_qn_sim_base,
  )
endforeach

dep_qn_sim_image = declare_dependency(
  link_with: static_library(
    'qn_sim_image',
    files(
      'bind_texture.c', 'cache.c', 'choose_kernel.c', 'decoded.c', 'footprint.c',
      'pixel_back_end.c',
      'sample.c', 'surface.c', 'texel.c', 'texel_encode.c', 'tile.c', 'view.c', 'zls.c',
      'blocks/astc.c', 'blocks/astc_sequence.c', 'blocks/bc6h.c', 'blocks/bc7.c',
      'blocks/blocks.c', 'blocks/bptc_partitions.c', 'blocks/etc2.c', 'blocks/s3tc.c',
    ),
    link_whole: sim_image_vector_libraries,
    dependencies: dep_qn_sim_base,
  ),
  dependencies: dep_qn_sim_shader,
)
