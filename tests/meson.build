# Tests run from the build folder and not from an installed tree. pytest runs those in Python.
qn_test_environment = {'QUINCE_SIM_LIBRARY': lib_quince_sim.full_path()}

# Any report fails a test. One that provokes reports asks its device for quiet. An endless compute
# shader ends soon.
add_test_setup('gated', is_default: true, env: {'QUINCE_WATCHDOG': '1e8'},
               exe_wrapper: [exe_quince.full_path(), 'run', '--any-driver', '--'])

subdir('support')
subdir('isa')
subdir('layout')
subdir('commands')
subdir('device')
subdir('kernel')
subdir('trace')
subdir('cli')
subdir('check')
subdir('sim/shader')
subdir('sim/image')
subdir('sim/gpu')
subdir('sim/firmware')

if get_option('gl')
  subdir('gl')
  subdir('vulkan')
  subdir('compiler')
endif
if with_opencl
  subdir('opencl')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
