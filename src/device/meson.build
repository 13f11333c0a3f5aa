dep_qn_device = declare_dependency(dependencies: [dep_qn_uapi, dep_qn_base])
