# These need a render node. test_sharing.py runs them on the shim's, and tools/test-kernel on Linux.
executable(
  'sharing-tests',
  files('../harness.c', '../main.c', 'client.c', 'test_fences.c', 'test_images.c', 'test_resets.c',
        'test_surfaces.c'),
  dependencies: [dep_qn_scenes, dependency('egl'), dependency('glesv2'), dependency('gbm'),
                 dep_drm, dep_m, dep_threads],
)

executable('glx-connections', files('../harness.c', 'glx_connections.c'), export_dynamic: true,
           dependencies: [dep_qn_scenes, dependency('gl'), dependency('x11'),
                          dependency('xcb-dri3')])
