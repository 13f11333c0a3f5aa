dep_qn_cli = declare_dependency(dependencies: dep_jansson)
