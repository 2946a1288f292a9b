test('views', executable('views_tests', 'top_test.cpp', dependencies: [report_dep, catch_main_dep],
                         build_by_default: false), suite: 'unit')
