qn_backend_files = files(
  'allocate.c', 'backend.c', 'calls.c', 'conformant.c', 'contract.c', 'control_flow.c',
  'dead_code.c', 'emit.c', 'expand.c', 'flatten_ifs.c',
  'fold.c', 'frame.c', 'hw_ops.c', 'ir.c', 'legalize.c', 'liveness.c', 'lower_continues.c',
  'machine.c', 'print.c', 'publish.c', 'release.c', 'resolve_edge.c', 'schedule.c', 'select.c',
  'select_alu.c', 'select_bits.c', 'select_io.c', 'select_memory.c', 'select_narrow.c',
  'select_passed.c', 'select_subgroup.c',
  'spill.c', 'validate.c', 'validate_allocation.c', 'waits.c',
)
