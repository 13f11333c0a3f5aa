qn_runtime_files = files(
  'copies.c',
  'descriptors.c',
  'dispatch.c',
  'draw.c',
  'formats.c',
  'geometry_heap.c',
  'indices.c',
  'job.c',
  'pass.c',
  'planes.c',
  'programs.c',
  'queries.c',
  'resolve.c',
  'runtime.c',
  'samplers.c',
  'shader_cache.c',
  'sources.c',
  'sparse.c',
  'sparse_image.c',
  'tables.c',
  'texels.c',
)

dep_qn_runtime = declare_dependency(
  link_with: static_library('qn_runtime', qn_runtime_files, dependencies: [dep_qn_geometry, dep_qn_kernels],
                            pic: true),
  dependencies: [dep_qn_geometry, dep_qn_kernels],
)
