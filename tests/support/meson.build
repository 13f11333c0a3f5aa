qn_test_base = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: [dependency('cmocka'), dep_qn_base],
)
dep_qn_test = declare_dependency(
  link_with: static_library('qn_test', files('vectors.c'), dependencies: qn_test_base),
  dependencies: qn_test_base,
)

# For programs that use only a graphics API.
qn_scenes_base = declare_dependency(include_directories: [include_directories('..'), inc_qn],
                                    dependencies: dependency('cmocka'))
dep_qn_scenes = declare_dependency(
  link_with: static_library('qn_scenes', files('pictures.c', 'scenes.c'),
                            dependencies: qn_scenes_base),
  dependencies: qn_scenes_base,
)
