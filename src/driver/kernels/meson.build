qn_glslang = find_program('glslangValidator')

qn_kernels_spirv = []
foreach name : ['copy_blocks', 'copy_bytes', 'copy_image', 'copy_slots', 'fill', 'filter_records',
                 'nothing', 'sum_counters', 'query_result',
                'rewrite_indices']
  qn_kernels_spirv += custom_target(
    name + '.spv.h',
    input: name + '.comp',
    output: name + '.spv.h',
    depend_files: files('arguments.h', 'memory.glsl'),
    command: [qn_glslang, '--quiet', '--target-env', 'vulkan1.2', '--variable-name',
              'qn_spirv_' + name, '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach

qn_kernels_dependencies = [dep_qn_compiler, idep_vtn.as_system()]
dep_qn_kernels = declare_dependency(
  link_with: static_library('qn_kernels', 'kernels.c', qn_kernels_spirv,
                            dependencies: qn_kernels_dependencies, pic: true),
  dependencies: qn_kernels_dependencies,
)
