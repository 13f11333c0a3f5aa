isa_generator_inputs = files(
  '../gen/isa_enums.py',
  '../gen/isa_model.py',
  'operations.toml',
  'texture-modes.toml',
  'values.toml',
)

isa_enums_h = custom_target(
  output: 'enums.h',
  command: [find_program('../gen/isa.py'), '@OUTPUT@'],
  depend_files: isa_generator_inputs,
)
