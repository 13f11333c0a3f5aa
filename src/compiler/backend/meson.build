qn_backend_files = files('hw_ops.c')
