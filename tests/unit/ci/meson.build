test('ci', executable('ci_tests', 'comparison_test.cpp', 'sanitizer_options_test.cpp',
                      dependencies: [catch_main_dep, report_dep], override_options: ['optimization=0'],
                      build_by_default: false),
     suite: 'unit')
