# NAME.comp becomes NAME.spv.h, which defines the array qn_spirv_NAME.
qn_spirv = generator(
  find_program('glslangValidator'),
  output: '@BASENAME@.spv.h',
  depfile: '@BASENAME@.spv.d',
  arguments: ['--quiet', '--target-env', 'vulkan1.2', '--keep-uncalled',
              '-I' + meson.global_source_root() / 'src', '--variable-name', 'qn_spirv_@BASENAME@',
              '@EXTRA_ARGS@', '--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
)

qn_kernels_spirv = qn_spirv.process(
  'copy_blocks.comp', 'copy_bytes.comp', 'copy_cells.comp', 'copy_image.comp',
  'copy_slots.comp',
  'count_invocations.comp', 'fill.comp', 'filter_records.comp', 'nothing.comp', 'query_result.comp',
  'rewrite_indices.comp', 'sum_counters.comp',
)

# Mesa's file starts with directives for its own compiler.
qn_mesa_doubles = meson.project_source_root() / 'src/compiler/glsl/float64.glsl'
configure_file(input: qn_mesa_doubles, output: 'soft_doubles.glsl', capture: true,
               command: [find_program('sed'), '-E', '/^#(version|extension)/d', '@INPUT@'])
qn_doubles_spirv = qn_spirv.process('doubles.comp', extra_args: ['-w', '-I' + meson.current_build_dir()])

qn_kernels_dependencies = [dep_qn_compiler, idep_vtn.as_system()]
dep_qn_kernels = declare_dependency(
  link_with: static_library('qn_kernels', 'doubles.c', 'kernel.c', 'kernels.c',
                            qn_kernels_spirv, qn_doubles_spirv,
                            dependencies: qn_kernels_dependencies, pic: true),
  dependencies: qn_kernels_dependencies,
)
