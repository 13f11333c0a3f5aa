# The file format alone, which needs no device.
trace_file_dependencies = [
  dep_qn_base, dep_qn_hw, dep_qn_uapi, dependency('libzstd'), dependency('zlib'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  dep_qn_device.partial_dependency(compile_args: true, includes: true),
]
dep_qn_trace_file = declare_dependency(
  link_with: static_library(
    'qn_trace_file',
    files('hash.c', 'hazards.c', 'pages.c', 'part.c', 'reader.c', 'scan.c', 'state.c', 'trace.c', 'writer.c'),
    dependencies: trace_file_dependencies,
  ),
  dependencies: trace_file_dependencies,
)

trace_sources = files(
  'bit_meaning.c',
  'client.c',
  'decode.c',
  'decode_launch.c',
  'decode_streams.c',
  'decoder.c',
  'diff.c',
  'evaluate.c',
  'fields.c',
  'firmware/decode.c',
  'firmware/memory.c',
  'firmware/objects.c',
  'firmware/replay.c',
  'firmware/view.c',
  'firmware/work.c',
  'images.c',
  'minimise.c',
  'probe.c',
  'recorder.c',
  'reduce.c',
  'reduce_memory.c',
  'reduce_work.c',
  'replay.c',
  'request.c',
  'stand_in.c',
  'streams.c',
  'tree.c',
  'tree_print.c',
  'unexplained.c',
)
trace_dependencies = [
  dep_qn_trace_file, dep_qn_hw_records, dep_qn_device, dep_qn_isa, dep_qn_layout, dep_jansson,
  dep_qn_sim_base,
]
dep_qn_trace = declare_dependency(
  link_with: static_library('qn_trace', trace_sources, dependencies: trace_dependencies),
  dependencies: trace_dependencies,
)

# What `quince capture` loads into a program. Each must be there while its threads are.
foreach kind : ['firmware', 'node', 'shim']
  shared_library(
    'quince-capture-' + kind,
    'capture_@0@.c'.format(kind),
    dependencies: dep_qn_trace,
    link_args: ['-Wl,-z,nodelete'],
    install: true,
    install_tag: 'runtime',
  )
endforeach
