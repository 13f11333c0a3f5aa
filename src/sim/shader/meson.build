dep_qn_sim_shader = declare_dependency(dependencies: dep_qn_sim_base)
