# tests/compiler is entered from inside Mesa's tree (mesa/meson.build), and pytest runs tests/cli.
subdir('isa')
subdir('layout')
subdir('commands')
subdir('device')
subdir('kernel')
subdir('sim/shader')
subdir('sim/image')
subdir('sim/gpu')
subdir('sim/firmware')

if get_option('gl')
  subdir('gl')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
