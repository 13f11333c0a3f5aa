# Only LLVM's headers are used here: the library is loaded when a shader first needs it.
llvm_config = find_program('llvm-config-19', 'llvm-config', version: ['>= 19', '< 20'])
llvm_includes = run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm_libraries = run_command(llvm_config, '--libdir', check: true).stdout().strip()

shader_vector_libraries = []
foreach unit, arguments : qn_vector_units
  shader_vector_libraries += static_library(
    'qn_sim_shader_' + unit,
    files('gather.c', 'interp.c', 'subgroup.c'),
    c_args: arguments + ['-O3', '-fno-trapping-math'],
    dependencies: dep_qn_sim_base,
  )
endforeach

dep_qn_sim_shader = declare_dependency(
  link_with: static_library(
    'qn_sim_shader',
    files(
      'cache.c', 'core.c', 'launch.c', 'program.c', 'run.c', 'tier.c',
      'flow.c', 'interp_plan.c', 'ir_build.c', 'ir_prune.c',
      'lower.c', 'lower_compare.c', 'lower_control.c', 'lower_float.c', 'lower_graphics.c',
      'lower_integer.c', 'lower_memory.c', 'lower_operand.c', 'lower_special.c', 'lower_system.c',
      'call_arithmetic.c', 'call_graphics.c', 'call_memory.c', 'call_report.c', 'call_subgroup.c',
      'host/compile.c', 'host/disk_cache.c', 'host/emit.c', 'host/emit_basic.c',
      'host/emit_lanewise.c', 'host/emit_memory.c', 'host/image.c', 'host/llvm.c',
    ),
    c_args: ['-DQN_LLVM_LIBRARY_DIR="@0@"'.format(llvm_libraries), '-idirafter', llvm_includes],
    link_whole: shader_vector_libraries,
    dependencies: dep_qn_sim_base,
  ),
  dependencies: [dep_qn_sim_base, dep_dl],
)
