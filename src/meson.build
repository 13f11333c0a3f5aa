layers_checked = custom_target(
  output: 'layers.stamp',
  depfile: 'layers.d',
  command: [python, '-B', files('../tools/check_layers.py'), meson.current_source_dir(),
            '--stamp', '@OUTPUT@'],
  build_by_default: true,
)

# From the bottom of the stack to the top.
subdir('isa')
subdir('sim')
subdir('kernel/core')
subdir('kernel/shim')
subdir('kernel/preload')
subdir('kernel/qemu')

# Mesa enters src/driver, and hands its parts back.
meson.override_dependency('quince-below-driver', declare_dependency(
  dependencies: [dep_qn_base, dep_qn_hw, dep_qn_isa, dep_qn_uapi],
  link_args: qn_link_args,
  variables: {'c_args': ' '.join(qn_c_args), 'version_arg': qn_version_arg},
))
mesa_options = [
  'vulkan-drivers=', 'llvm=disabled', 'video-codecs=', 'gallium-vdpau=disabled',
  'gallium-va=disabled', 'gallium-xa=disabled', 'valgrind=disabled', 'libunwind=disabled',
  'lmsensors=disabled', 'xmlconfig=disabled', 'expat=disabled', 'c_std=c11', 'cpp_std=c++17',
]
if get_option('gl')
  mesa_options += [
    'gallium-drivers=quince', 'platforms=x11,wayland', 'glvnd=enabled', 'glvnd-vendor-name=quince',
    'glx=dri', 'egl=enabled', 'gbm=enabled', 'gles1=enabled', 'gles2=enabled',
  ]
else
  mesa_options += [
    'gallium-drivers=', 'platforms=', 'opengl=false', 'glvnd=disabled', 'glx=disabled',
    'egl=disabled', 'gbm=disabled', 'gles1=disabled', 'gles2=disabled',
  ]
endif
run_command(meson.project_source_root() / 'tools/setup/mesa', check: true)
mesa = subproject('mesa', version: mesa_version, default_options: mesa_options)
with_opencl = mesa.get_variable('with_gallium_rusticl')
dep_qn_device = mesa.get_variable('dep_qn_device')
dep_qn_layout = mesa.get_variable('dep_qn_layout')
dep_qn_commands = mesa.get_variable('dep_qn_commands')

subdir('tools/trace')
subdir('tools/check')
subdir('tools/cli')
if get_option('gl')
  dep_qn_gl_bindings = mesa.get_variable('dep_qn_gl_bindings')
  dep_qn_runtime = mesa.get_variable('dep_qn_runtime')
  subdir('tools/compile')
endif
