# libFuzzer targets. run.py builds them, gives them first inputs and runs them.
fuzzers = {
  'assembler': dep_qn_isa_properties,
  'cases': declare_dependency(sources: case_reader_sources,
                              dependencies: [dep_jansson, dep_qn_commands, dep_qn_isa]),
  'decoder': dep_qn_isa_properties,
  'ioctls': dep_qn_test_client,
  'streams': declare_dependency(link_with: gpu_rig, dependencies: [dep_qn_test, dep_qn_sim_gpu]),
  'traces': dep_qn_trace,
}
fuzz_executables = []
foreach name, needs : fuzzers
  fuzz_executables += executable(
    'fuzz_' + name, 'fuzz_' + name + '.c',
    dependencies: needs,
    link_args: '-fsanitize=fuzzer',
  )
endforeach

alias_target('fuzzers', fuzz_executables, exe_quince)
