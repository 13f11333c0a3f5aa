# pytest runs the rest of this folder through `quince asm` and `quince disasm`.
dep_qn_isa_properties = declare_dependency(
  link_with: static_library('qn_isa_properties', 'properties.c', dependencies: dep_qn_isa),
  dependencies: dep_qn_isa,
)

foreach name : ['encode', 'program', 'properties']
  test('isa-' + name, executable(
    'test_' + name, 'test_' + name + '.c',
    dependencies: [dep_qn_test, dep_qn_isa_properties],
  ))
endforeach
