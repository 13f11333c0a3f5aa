# libFuzzer targets. run.py builds them, gives them first inputs and runs them.
fuzzers = {
  'assembler': [],
  'cases': case_reader_sources,
  'decoder': [],
}
fuzz_executables = []
foreach name, sources : fuzzers
  fuzz_executables += executable(
    'fuzz_' + name, 'fuzz_' + name + '.c', sources,
    dependencies: [dep_jansson, dep_qn_isa_properties],
    link_args: '-fsanitize=fuzzer',
  )
endforeach

fuzz_executables += executable(
  'fuzz_ioctls', 'fuzz_ioctls.c',
  dependencies: dep_qn_test_client,
  link_args: '-fsanitize=fuzzer',
)

alias_target('fuzzers', fuzz_executables, exe_quince)
