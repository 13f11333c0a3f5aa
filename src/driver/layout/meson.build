dep_qn_layout = declare_dependency(
  link_with: static_library(
    'qn_layout',
    files('copy.c', 'format.c', 'layout.c'),
    dependencies: dep_qn_util,
  ),
  dependencies: dep_qn_util,
)
