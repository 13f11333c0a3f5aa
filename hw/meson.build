# The hardware facts as C: a header and a source for each group of groups.toml.

hw_generator_files = files(
  'gen/c_objects.py', 'gen/objects.py',
  'gen/c_names.py', 'gen/c_records.py', 'gen/c_tables.py', 'gen/facts.py', 'gen/load_facts.py',
)
hw_data_files = files(
  'groups.toml', 'sources.toml',
  'firmware/buffers.toml', 'firmware/compute_work.toml', 'firmware/coprocessor.toml',
  'firmware/init.toml', 'firmware/render_work.toml', 'firmware/rings.toml', 'firmware/stage.toml',
  'firmware/firmware_side.toml', 'firmware/translation.toml',
  'images/descriptors.toml', 'images/formats.toml', 'images/layout.toml', 'images/sampler.toml',
  'packets/cdm.toml', 'packets/coefficients.toml', 'packets/ppp_records.toml',
  'packets/ppp_words.toml', 'packets/render.toml', 'packets/vdm.toml',
  'platform/addresses.toml', 'platform/chips.toml', 'platform/kernel.toml', 'platform/launch.toml',
  'platform/launch_code.toml',
)

hw_generated = custom_target(
  'hw',
  input: 'gen/headers.py',
  output: ['platform.h', 'packets.h', 'images.h', 'firmware.h',
           'platform.c', 'packets.c', 'images.c', 'firmware.c'],
  command: [find_program('python3'), '-B', '@INPUT@', meson.current_source_dir(), '@OUTDIR@'],
  depend_files: hw_generator_files + hw_data_files,
)

hw_includes = include_directories('..')
dep_qn_hw = declare_dependency(
  link_with: static_library('qn_hw', hw_generated, include_directories: hw_includes, pic: true),
  sources: [hw_generated[0], hw_generated[1], hw_generated[2], hw_generated[3]],
  include_directories: hw_includes,
)

hw_records = custom_target(
  'hw-records',
  input: 'gen/record_tables.py',
  output: ['records.h', 'records.c'],
  command: [find_program('python3'), '-B', '@INPUT@', meson.current_source_dir(), '@OUTDIR@'],
  depend_files: hw_generator_files + hw_data_files,
)
dep_qn_hw_records = declare_dependency(
  link_with: static_library('qn_hw_records', hw_records, include_directories: hw_includes),
  sources: hw_records[0],
  include_directories: hw_includes,
)

hw_assumptions = custom_target(
  'hw-assumptions',
  input: 'gen/assumptions.py',
  output: 'assumptions.inc',
  command: [find_program('python3'), '-B', '@INPUT@', meson.current_source_dir(), '@OUTPUT@'],
  depend_files: hw_generator_files + files('assumptions.toml'),
)

if import('fs').is_file('isa/meson.build')
  subdir('isa')
endif
