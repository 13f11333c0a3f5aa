dep_qn_test = declare_dependency(dependencies: [dependency('cmocka'), dep_qn_base])
