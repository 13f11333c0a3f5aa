driver_quince = declare_dependency(dependencies: dep_qn_compiler)
