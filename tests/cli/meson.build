# Programs for the tests in Python.
shared_module('other-gpu', 'other_gpu.c', dependencies: dep_qn_base)
if get_option('gl')
  executable('careless', 'careless.c', dependencies: [dependency('egl'), dependency('glesv2')])
endif
