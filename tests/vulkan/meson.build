vulkan_test_protocol = dependency('wayland-protocols').get_variable('pkgdatadir') / 'stable/xdg-shell/xdg-shell.xml'
vulkan_test_generated = []
foreach kind, output : {'client-header': 'xdg-shell.h', 'private-code': 'xdg-shell.c'}
  vulkan_test_generated += custom_target(
    output: output,
    command: [find_program('wayland-scanner'), kind, vulkan_test_protocol, '@OUTPUT@'],
  )
endforeach

# test_vulkan.py runs these through `quince run`. Debian 12's headers are too old, so they use Mesa's.
executable(
  'vulkan-tests',
  files(
    'drawing.c',
    'main.c',
    'objects.c',
    'shaders.c',
    'test_commands.c',
    'test_compute.c',
    'test_descriptors.c',
    'test_direct3d.c',
    'test_failure.c',
    'test_geometry.c',
    'test_images.c',
    'test_matrices.c',
    'test_meshes.c',
    'test_opengl.c',
    'test_passes.c',
    'test_pipelines.c',
    'test_rays.c',
    'test_sharing.c',
    'test_sparse.c',
    'test_state.c',
    'test_windows.c',
  ),
  vulkan_test_generated,
  c_args: '-DSPIRV_FOLDER="@0@"'.format(meson.current_build_dir()),
  include_directories: mesa.get_variable('inc_include'),
  dependencies: [dep_qn_scenes, mesa.get_variable('idep_vulkan_util_headers'), dependency('vulkan'),
                 dependency('libxxhash'), dependency('wayland-client'), dependency('x11'),
                 dependency('egl'), dependency('glesv2'), dep_threads, dep_m],
)
