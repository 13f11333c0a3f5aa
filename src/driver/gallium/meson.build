qn_gallium_files = files(
  'geometry.c', 'geometry_heap.c',
  'attachments.c',
  'batch.c', 'bindings.c', 'blit.c', 'caps.c', 'capture.c', 'clear.c', 'context.c', 'draw.c',
  'fences.c', 'formats.c', 'hazards.c', 'jobs.c', 'launches.c', 'present.c', 'programs.c',
  'outlines.c', 'queries.c', 'rasterizer.c', 'render_pass.c', 'resource.c', 'samplers.c',
  'screen.c', 'shaders.c', 'sharing.c',
  'state.c', 'texels.c', 'textures.c',
  'images.c', 'texture_tables.c', 'timestamps.c', 'transfer.c',
  'compute.c', 'connection.c', 'dispatch.c',
)

driver_quince = declare_dependency(
  compile_args: '-DGALLIUM_QUINCE',
  link_with: static_library('qn_gallium', qn_gallium_files, dependencies: dep_qn_geometry,
                            pic: true),
  dependencies: dep_qn_geometry.partial_dependency(links: true),
)
