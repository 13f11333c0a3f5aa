shim_dependencies = [dep_qn_core, dep_qn_sim_firmware]
lib_qn_shim = static_library(
  'qn_shim',
  files('buffer.c', 'descriptor.c', 'device.c', 'fence.c', 'file.c', 'handles.c', 'host.c',
        'memory.c', 'mirror.c', 'node.c', 'public.c', 'scheduler.c', 'sharing.c', 'space.c', 'submit.c',
        'sync.c', 'tap.c'),
  dependencies: shim_dependencies,
)
dep_qn_shim = declare_dependency(link_with: lib_qn_shim, dependencies: shim_dependencies)

# Loaded on demand, so that the driver on silicon needs none of it. Its threads may outlive a
# client that never closes its device, so it is never unloaded.
lib_quince_sim = shared_library(
  'quince-sim',
  link_whole: lib_qn_shim,
  dependencies: shim_dependencies,
  link_args: ['-Wl,-z,nodelete'],
  link_depends: layers_checked,
  install: true,
  install_tag: 'runtime',
)
