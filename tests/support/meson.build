qn_test_base = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: [dependency('cmocka'), dep_qn_base],
)
dep_qn_test = declare_dependency(
  link_with: static_library('qn_test', files('vectors.c'), dependencies: qn_test_base),
  dependencies: qn_test_base,
)
