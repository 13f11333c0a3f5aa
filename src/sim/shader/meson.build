# Only LLVM's headers are used here: the library is loaded when a shader first needs it.
llvm_config_names = ['llvm-config']
foreach major : range(19, 31)
  llvm_config_names += 'llvm-config-@0@'.format(major)
endforeach
# A program of too old a version ends a search, so each name gets a search of its own.
foreach name : get_option('llvm').allowed() ? llvm_config_names : []
  candidate = find_program(name, version: '>= 19', required: false)
  if candidate.found()
    llvm_includes = run_command(candidate, '--includedir', check: true).stdout().strip()
    if import('fs').exists(llvm_includes / 'llvm-c/Core.h')
      llvm_libraries = run_command(candidate, '--libdir', check: true).stdout().strip()
      break
    endif
  endif
endforeach
with_llvm = get_option('llvm').require(
  is_variable('llvm_libraries'), error_message: 'no LLVM 19 or later has headers here').allowed()

if with_llvm
  host_compiler_sources = files('host/compile.c', 'host/emit.c', 'host/emit_basic.c',
                                'host/emit_fma.c', 'host/emit_lanewise.c',
                                'host/emit_memory.c', 'host/emit_shortcut.c', 'host/llvm.c')
  host_compiler_args = ['-DQN_LLVM_LIBRARY_DIR="@0@"'.format(llvm_libraries), '-idirafter',
                        llvm_includes]
else
  warning('Without LLVM 19 or later the simulator interprets every shader, which is slower.')
  host_compiler_sources = files('host/no_llvm.c')
  host_compiler_args = []
endif

shader_vector_libraries = []
foreach unit, arguments : qn_vector_units
  shader_vector_libraries += static_library(
    'qn_sim_shader_' + unit,
    files('call_graphics.c', 'call_matrix.c', 'call_memory.c', 'call_subgroup.c', 'interp.c'),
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
      'call_arithmetic.c', 'call_report.c',
      'host/disk_cache.c', 'host/image.c',
    ),
    host_compiler_sources,
    c_args: host_compiler_args,
    link_whole: shader_vector_libraries,
    dependencies: dep_qn_sim_base,
  ),
  dependencies: [dep_qn_sim_base, dep_dl],
)
