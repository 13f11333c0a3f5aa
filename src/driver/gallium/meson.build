qn_gallium_files = files(
  'attachments.c',
  'batch.c', 'batch_size.c', 'copy.c', 'updates.c',
  'bindings.c',
  'blit.c',
  'caps.c',
  'clear.c',
  'compute.c',
  'connection.c',
  'context.c',
  'draw.c',
  'emitted.c',
  'feedback.c',
  'fences.c',
  'formats.c',
  'geometry.c',
  'geometry_draws.c',
  'hazards.c',
  'images.c',
  'jobs.c',
  'outline_shader.c',
  'outlines.c',
  'present.c',
  'queries.c',
  'rasterizer.c',
  'resource.c',
  'screen.c',
  'shaders.c',
  'sharing.c',
  'state.c',
  'stipple.c',
  'texture_tables.c',
  'textures.c',
  'timestamps.c',
  'transfer.c',
  'xfb.c',
)

# `quince compile` links this too, so that it shows the code that the driver runs.
dep_qn_gl_bindings = declare_dependency(
  link_with: static_library('qn_gl_bindings', 'binding_layout.c', dependencies: dep_qn_compiler,
                            pic: true),
  dependencies: dep_qn_compiler,
)

qn_gallium_dependencies = declare_dependency(dependencies: [dep_qn_gl_bindings, dep_qn_runtime])
driver_quince = declare_dependency(
  compile_args: '-DGALLIUM_QUINCE',
  link_with: static_library('qn_gallium', qn_gallium_files,
                            qn_spirv.process('kernels/stipple.comp'),
                            dependencies: qn_gallium_dependencies, pic: true),
  dependencies: qn_gallium_dependencies.partial_dependency(links: true),
)
