dep_qn_layout = declare_dependency(dependencies: dep_qn_hw)
