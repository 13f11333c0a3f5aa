dep_qn_compiler = declare_dependency(dependencies: dep_qn_mesa)
