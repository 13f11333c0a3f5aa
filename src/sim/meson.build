dep_qn_sim_base = declare_dependency(
  link_with: static_library('qn_sim_base',
                            files('abi.c', 'alter.c', 'region.c', 'report.c', 'tolerance.c'),
                            dependencies: [dep_qn_base, dep_qn_hw]),
  dependencies: [dep_qn_base, dep_qn_hw, dep_qn_isa],
)

subdir('shader')
subdir('image')
subdir('gpu')
subdir('firmware')
