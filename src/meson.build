# From the bottom of the stack to the top.
subdir('isa')
subdir('sim')
subdir('kernel/shim')
subdir('device')
subdir('layout')
subdir('commands')
subdir('cli')
