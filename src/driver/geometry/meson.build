qn_geometry_files = files(
  'amplify.c', 'assemble.c', 'encode.c', 'feed.c', 'lower_geometry.c', 'lower_mesh.c',
  'lower_patches.c', 'lower_vertex.c', 'mesh_outputs.c', 'own_shaders.c', 'record_mesh.c',
  'records.c', 'shaders.c', 'split.c', 'step.c', 'tessellate.c', 'topology.c', 'xfb.c',
)

qn_geometry_spirv = qn_spirv.process(
  'kernels/assemble.comp', 'kernels/count.comp', 'kernels/emitted.comp', 'kernels/feed.comp',
  'kernels/mesh.comp', 'kernels/stages.comp', 'kernels/tessellate.comp',
)

dep_qn_geometry = declare_dependency(
  link_with: static_library('qn_geometry', qn_geometry_files, qn_geometry_spirv,
                            dependencies: dep_qn_kernels, pic: true),
  dependencies: dep_qn_kernels,
)
