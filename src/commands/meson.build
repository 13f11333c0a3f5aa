dep_qn_commands = declare_dependency(dependencies: [dep_qn_layout, dep_qn_isa, dep_qn_uapi])
