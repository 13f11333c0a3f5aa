qn_geometry_files = files(
  'amplify.c', 'assemble.c', 'emitted.c', 'encode.c', 'lower_geometry.c',
  'lower_vertex.c', 'outline.c', 'plan.c', 'scan.c', 'shaders.c', 'split.c', 'stipple.c',
  'topology.c', 'xfb.c',
)

dep_qn_geometry = declare_dependency(
  link_with: static_library('qn_geometry', qn_geometry_files, dependencies: dep_qn_compiler,
                            pic: true),
  dependencies: dep_qn_compiler,
)
