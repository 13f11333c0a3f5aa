# What every command-line program of Quince shares.
cli_dependencies = [dep_jansson, dep_qn_base]
dep_qn_cli = declare_dependency(
  link_with: static_library('qn_cli', files('input.c', 'messages.c', 'output.c', 'protect.c'),
                            dependencies: cli_dependencies),
  dependencies: cli_dependencies,
)

# The fuzzer builds these too.
case_reader_sources = files('exec_case.c', 'exec_draw.c', 'exec_images.c', 'exec_program.c',
                            'exec_reader.c', 'exec_values.c')

quince_sources = case_reader_sources + files(
  'check_report.c',
  'child.c',
  'cmd_asm.c',
  'cmd_capture.c',
  'cmd_check.c',
  'cmd_compile.c',
  'cmd_decode.c',
  'cmd_diff.c',
  'cmd_disasm.c',
  'cmd_exec.c',
  'cmd_info.c',
  'cmd_probe.c',
  'cmd_reduce.c',
  'cmd_replay.c',
  'cmd_run.c',
  'code_tool.c',
  'driver.c',
  'exec_job.c',
  'exec_render.c',
  'exec_result.c',
  'exec_run.c',
  'gate.c',
  'goal.c',
  'main.c',
  'orphans.c',
  'probe_targets.c',
  'progress.c',
  'trace_tool.c',
)

exe_quince = executable(
  'quince',
  quince_sources,
  c_args: '-DQN_MESA_VERSION="@0@"'.format(mesa_version),
  dependencies: [dep_qn_check, dep_qn_cli, dep_qn_isa, dep_qn_trace, dep_png],
  install: true,
  install_tag: 'runtime',
)

shared_module('quince-no-opencl', 'no_opencl.c', install: true, install_tag: 'runtime')
