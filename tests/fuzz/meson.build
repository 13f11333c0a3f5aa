# libFuzzer targets. run.py builds them, gives them first inputs and runs them.
fuzzers = {
  'assembler': [],
  'cases': case_reader_sources,
  'decoder': [],
}
foreach name, sources : fuzzers
  executable(
    'fuzz_' + name, 'fuzz_' + name + '.c', sources,
    dependencies: [dep_jansson, dep_qn_isa_properties],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
