test('trace/library',
     executable('test_library', 'test_library.c', dependencies: [dep_qn_test, dep_qn_trace]))
test('trace/streams', executable('test_streams', 'test_streams.c',
                                 dependencies: [dep_jansson, dep_qn_test, dep_qn_trace]))

# The Python tests here use these.
executable('busy-client', 'busy_client.c', dependencies: [dep_qn_commands, dep_qn_isa])
executable('patch-trace', 'patch_trace.c', dependencies: dep_qn_trace_file)
if get_option('gl')
  executable('rings', '../../docs/examples/rings.c',
             dependencies: [dependency('egl'), dependency('glesv2')])
endif
