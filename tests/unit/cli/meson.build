test('cli', executable('test_cli', 'test_arguments.cpp', 'test_top.cpp',
                       dependencies: [catch_main_dep, report_dep], override_options: ['optimization=0'],
                       build_by_default: false),
     suite: 'unit')
