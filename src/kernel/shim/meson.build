dep_qn_uapi = declare_dependency(dependencies: dep_drm.partial_dependency(compile_args: true))
