# The instruction set as C: its enumerations, and the tables that src/isa reads.

isa_generator_inputs = files(
  '../gen/isa_bits.py', '../gen/isa_enums.py', '../gen/isa_forms.py', '../gen/isa_model.py',
  '../gen/isa_combinations.py', '../gen/isa_operands.py', '../gen/isa_tables.py',
  'combinations.toml', 'members.toml', 'operations.toml', 'texture-modes.toml', 'values.toml',
  'forms/compare.toml', 'forms/control.toml', 'forms/float.toml', 'forms/functions.toml',
  'forms/half.toml', 'forms/integer.toml', 'forms/launch.toml', 'forms/memory.toml',
  'forms/matrix.toml',
  'forms/moves.toml', 'forms/opaque.toml', 'forms/stages.toml', 'forms/subgroup.toml',
  'forms/texture.toml',
)

isa_generated = custom_target(
  'isa',
  input: '../gen/isa.py',
  output: ['enums.h', 'members.h', 'tables.c'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
  depend_files: isa_generator_inputs,
)
isa_enums_h = isa_generated[0]
