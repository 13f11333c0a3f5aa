dep_qn_sim_gpu = declare_dependency(dependencies: dep_qn_sim_image)
