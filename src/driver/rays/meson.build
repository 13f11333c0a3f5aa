qn_rays_spirv = qn_spirv.process(
  'kernels/encode.comp', 'kernels/launch.comp', 'kernels/queries.comp', 'kernels/serial.comp',
  'kernels/sort_count.comp', 'kernels/sort_scan.comp', 'kernels/sort_scatter.comp',
  extra_args: ['-I' + meson.project_source_root() / 'src/vulkan/runtime/bvh'],
)

dep_qn_rays = declare_dependency(
  link_with: static_library(
    'qn_rays', 'launch.c', 'link.c', 'pieces.c', 'queries.c', 'shaders.c', 'structures.c',
    'values.c', qn_rays_spirv, dependencies: dep_qn_runtime, pic: true),
  dependencies: dep_qn_runtime,
)
