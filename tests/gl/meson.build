# test_gl.py runs these through `quince run`.
executable(
  'gl-tests',
  files(
    'harness.c',
    'main.c',
    'test_assembly.c',
    'test_clears.c',
    'test_colour_formats.c',
    'test_compute.c',
    'test_copies.c',
    'test_compatibility.c',
    'test_cube_edges.c',
    'test_descriptors.c',
    'test_desktop.c',
    'test_draws.c',
    'test_extensions.c',
    'test_feedback.c',
    'test_flat_code.c',
    'test_framebuffers.c',
    'test_geometry.c',
    'test_gl4.c',
    'test_hazards.c',
    'test_images.c',
    'test_layers.c',
    'test_limits.c',
    'test_indirect.c',
    'test_memory.c',
    'test_ordering.c',
    'test_outlines.c',
    'test_random_order.c',
    'test_sample_shading.c',
    'test_sampling.c',
    'test_selection.c',
    'test_shaders.c',
    'test_side_effects.c',
    'test_splitting.c',
    'test_streams.c',
    'test_targets.c',
    'test_tessellation.c',
    'test_texel_formats.c',
    'test_textures.c',
    'test_versions.c',
  ),
  dependencies: [dep_qn_scenes, dependency('egl'), dependency('opengl'),
                 dependency('glesv2'), dep_m, dep_threads],
)

shared_module('slow-shim', 'slow_shim.c', dependencies: [dep_qn_base, dep_qn_uapi])

subdir('sharing')

executable('show-window', 'show_window.c',
           dependencies: [dependency('egl'), dependency('gl'), dependency('x11')])
