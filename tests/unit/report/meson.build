report_builders = static_library('report_builders', 'builders.cpp', dependencies: report_dep, build_by_default: false)
report_builders_dep = declare_dependency(link_with: report_builders, dependencies: report_dep)

test('report', executable(
  'test_report',
  files('test_comparison.cpp', 'test_growth.cpp', 'test_input.cpp', 'test_ipc.cpp', 'test_output.cpp',
        'test_rules.cpp'),
  dependencies: [catch_main_dep, report_builders_dep],
  override_options: ['optimization=0'],
  build_by_default: false,
), suite: 'unit')
