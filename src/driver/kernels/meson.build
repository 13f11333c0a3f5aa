# NAME.comp becomes NAME.spv.h, which defines the array qn_spirv_NAME.
qn_spirv = generator(
  find_program('glslangValidator'),
  output: '@BASENAME@.spv.h',
  depfile: '@BASENAME@.spv.d',
  arguments: ['--quiet', '--target-env', 'vulkan1.2', '--keep-uncalled',
              '-I' + meson.global_source_root() / 'src', '--variable-name', 'qn_spirv_@BASENAME@',
              '--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
)

qn_kernels_spirv = qn_spirv.process(
  'copy_blocks.comp', 'copy_bytes.comp', 'copy_image.comp', 'copy_slots.comp',
  'count_invocations.comp', 'fill.comp', 'filter_records.comp', 'nothing.comp', 'query_result.comp',
  'rewrite_indices.comp', 'sum_counters.comp',
)

qn_kernels_dependencies = [dep_qn_compiler, idep_vtn.as_system()]
dep_qn_kernels = declare_dependency(
  link_with: static_library('qn_kernels', 'kernel.c', 'kernels.c', qn_kernels_spirv,
                            dependencies: qn_kernels_dependencies, pic: true),
  dependencies: qn_kernels_dependencies,
)
