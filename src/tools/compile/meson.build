# Mesa's standalone scaffolding stands in for the parts of its GL front end that the linker calls.
qn_glsl_dependencies = [dep_qn_gl_bindings, dep_qn_cli]
dep_qn_glsl = declare_dependency(
  link_with: [
    static_library('qn_glsl', files('exec_case.c', 'glsl.c', 'variant.c', 'words.c'),
                   dependencies: qn_glsl_dependencies),
    mesa.get_variable('libglsl_standalone'),
  ],
  dependencies: qn_glsl_dependencies,
)

exe_quince_compile = executable(
  'quince-compile',
  files('arguments.c', 'limits.c', 'main.c', 'report.c'),
  dependencies: dep_qn_glsl,
  link_language: 'cpp',
  link_args: '-Wl,--gc-sections',
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)
