# Tests run from the build folder and not from an installed tree. pytest runs those in Python.
qn_test_environment = {'QUINCE_SIM_LIBRARY': lib_quince_sim.full_path()}

subdir('support')
subdir('isa')
subdir('layout')
subdir('commands')
subdir('device')
subdir('kernel')
subdir('trace')
subdir('sim/shader')
subdir('sim/image')
subdir('sim/gpu')
subdir('sim/firmware')

if get_option('gl')
  subdir('gl')
  subdir('compiler')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
