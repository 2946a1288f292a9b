catch_dep = dependency('catch2', version: '<3', required: get_option('tests'), include_type: 'system')
if not catch_dep.found()
  subdir_done()
endif
catch_main = static_library('catch_main', 'main.cpp', dependencies: catch_dep, override_options: ['optimization=0'],
                            build_by_default: false)
catch_main_dep = declare_dependency(link_with: catch_main, dependencies: catch_dep)

subdir('interpose')
subdir('report')
subdir('cli')
