dep_qn_isa = declare_dependency(
  link_with: static_library(
    'qn_isa',
    files(
      'decode.c', 'encode.c', 'evidence.c', 'forms.c', 'instr.c', 'print.c', 'validate.c',
      'check.c', 'contract.c', 'hazard.c', 'needs.c', 'paths.c', 'program.c', 'scoreboard.c',
      'assemble.c', 'choose.c', 'disassemble.c', 'hex.c',
      'parse.c', 'parse_operand.c', 'scanner.c',
    ),
    isa_generated,
    dependencies: [dep_qn_base, dep_qn_hw],
    pic: true,
  ),
  sources: [isa_generated[0], isa_generated[1]],
  dependencies: [dep_qn_base, dep_qn_hw],
)
