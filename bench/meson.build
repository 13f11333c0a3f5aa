# Both APIs draw the demo with the same shaders: GL is given their text, and Vulkan their SPIR-V.
demo_glsl = configuration_data()
demo_spirv = []
foreach shader : ['blocks.vert', 'blocks.frag']
  demo_glsl.set_quoted(shader.underscorify().to_upper(),
                       import('fs').read('demo' / shader).replace('\n', '\\n'))
  demo_spirv += custom_target(
    input: 'demo' / shader,
    output: shader + '.h',
    command: [find_program('glslangValidator'), '--quiet', '-V', '--glsl-version', '450',
              '--auto-map-locations', '--vn', shader.underscorify(), '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach
configure_file(output: 'glsl_sources.h', configuration: demo_glsl)

# These need SPIR-V 1.4. Each entry is the name, which ends in the stage, and the source.
ray_spirv = {}
foreach name, source : {
  'traced.vert': 'demo/blocks.vert', 'traced.frag': 'demo/traced.frag',
  'query.comp': 'rays/query.comp', 'trace.rgen': 'rays/trace.rgen',
  'distance.rchit': 'rays/distance.glsl', 'distance.rmiss': 'rays/distance.glsl',
}
  ray_spirv += {name: custom_target(
    input: source,
    output: name + '.h',
    depend_files: 'rays/rays.glsl',
    command: [find_program('glslangValidator'), '--quiet', '--target-env', 'vulkan1.2',
              '--glsl-version', '460', '-DTRACED', '--auto-map-locations', '-S', name.split('.')[1],
              '--vn', name.underscorify(), '-o', '@OUTPUT@', '@INPUT@'],
  )}
endforeach

# Debian 12's own are too old.
vulkan_headers = mesa.get_variable('inc_include')

# An ordinary program: it links libglvnd and the Vulkan loader, and nothing of the driver.
executable(
  'quince-demo',
  files('demo/gl_renderer.c', 'demo/main.c', 'demo/materials.c', 'demo/scene.c', 'demo/surface.c',
        'demo/vulkan_device.c', 'demo/vulkan_rays.c', 'demo/vulkan_renderer.c',
        'demo/vulkan_target.c', 'demo/window.c', 'demo/world.c'),
  demo_spirv, ray_spirv['traced.vert'], ray_spirv['traced.frag'],
  include_directories: [inc_qn, vulkan_headers],
  dependencies: [dependency('egl'), dependency('glesv2'), dependency('vulkan'), dependency('x11'),
                 dep_png, dep_m],
  install: true,
  install_tag: 'runtime',
)

foreach name, sources : {
  'quince-amplified': files('amplified.c'),
  'quince-compute': files('compute/kernels.c', 'compute/main.c'),
  'quince-scaling': files('scaling.c'),
  'state-cost': files('state_cost.c'),
}
  executable(
    name,
    sources + files('demo/surface.c', 'demo/window.c'),
    include_directories: inc_qn,
    dependencies: [dependency('egl'), dependency('glesv2'), dependency('x11'), dep_png, dep_m],
    install: true,
    install_dir: get_option('libexecdir'),
    install_tag: 'runtime',
  )
endforeach

executable(
  'quince-wide',
  files('demo/vulkan_device.c', 'wide/data.c', 'wide/main.c', 'wide/opengl.c', 'wide/vulkan.c',
        'wide/vulkan_objects.c'),
  include_directories: vulkan_headers,
  dependencies: [dependency('egl'), dependency('opengl'), dependency('vulkan'), dependency('x11')],
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)

executable(
  'quince-rays',
  files('demo/vulkan_device.c', 'demo/vulkan_rays.c', 'rays/main.c'),
  ray_spirv['query.comp'], ray_spirv['trace.rgen'], ray_spirv['distance.rchit'],
  ray_spirv['distance.rmiss'],
  include_directories: vulkan_headers,
  dependencies: [dependency('vulkan'), dependency('x11'), dep_m],
  install: true,
  install_dir: get_option('libexecdir'),
  install_tag: 'runtime',
)

executable('draw-cost', 'draw_cost.c', dependencies: [dependency('egl'), dependency('glesv2')],
           install: true, install_dir: get_option('libexecdir'), install_tag: 'runtime')

if with_opencl
  executable('quince-opencl-kernels', 'opencl/main.c', 'opencl/workloads.c',
             c_args: '-DCL_TARGET_OPENCL_VERSION=300', dependencies: [dependency('OpenCL'), dep_m],
             install: true, install_dir: get_option('libexecdir'), install_tag: 'runtime')
endif
