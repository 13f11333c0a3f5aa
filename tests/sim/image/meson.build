dep_image_fixture = declare_dependency(
  link_with: static_library('image_fixture', 'fixture.c',
                            dependencies: [dep_qn_test, dep_qn_sim_image]),
  dependencies: [dep_qn_test, dep_qn_sim_image],
)

foreach name : ['blocks', 'kernels', 'layouts_agree', 'recorded', 'rules', 'sampling',
                'scattered', 'tiles']
  test(
    'image ' + name,
    executable('test_' + name, 'test_' + name + '.c',
               dependencies: [dep_image_fixture, name == 'layouts_agree' ? dep_qn_layout : []]),
  )
endforeach
