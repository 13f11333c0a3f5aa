dep_qn_isa = declare_dependency(dependencies: dep_qn_hw)
