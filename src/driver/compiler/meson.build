subdir('backend')

qn_compiler_files = files(
   'compiler.c', 'limits.c', 'link.c', 'options.c', 'parts.c', 'summary.c',
  'preprocess.c', 'resolve_shaders.c', 'tile_format.c', 'tile_programs.c',
  'passes/buffers.c', 'passes/calls.c', 'passes/colour_outputs.c',
  'passes/constant_tables.c', 'passes/coverage.c',
  'passes/division.c', 'passes/global_memory.c', 'passes/subgroups.c', 'passes/widths.c',
  'passes/discard_loops.c', 'passes/fetch_bounds.c', 'passes/fragment_inputs.c',
  'passes/matrices.c', 'passes/optimize.c', 'passes/patterns.c', 'passes/preamble.c',
  'passes/private_memory.c', 'passes/reductions.c', 'passes/residency.c',
  'passes/sample_rate.c',
  'passes/shared_memory.c',
  'passes/side_effects.c', 'passes/sink_outputs.c',
  'passes/spilled_colours.c', 'passes/support.c',
  'passes/system_values.c', 'passes/texture_lod.c', 'passes/textures.c',
  'passes/images.c', 'passes/texels.c', 'passes/texel_formats.c', 'passes/borders.c',
  'passes/cull_distances.c', 'passes/input_attachments.c', 'passes/narrow_io.c',
  'passes/cube_faces.c', 'passes/padded_views.c', 'passes/terminate.c',
  'passes/trigonometry.c', 'passes/variable_pointers.c', 'passes/vertex_fetch.c',
  'passes/vertex_outputs.c',
)

dep_qn_compiler = declare_dependency(
  link_with: static_library('qn_compiler', qn_compiler_files, qn_backend_files,
                            dependencies: dep_qn_mesa, pic: true),
  dependencies: dep_qn_mesa,
)
