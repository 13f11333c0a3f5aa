dep_qn_sim_image = declare_dependency(dependencies: dep_qn_sim_shader)
