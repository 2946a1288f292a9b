format_sources = files('launcher.cpp', 'ledger_reader.cpp', 'ledger_view.cpp', 'process_json.cpp')
format_lib = static_library('format', format_sources, include_directories: root_include, dependencies: json_dep,
                            pic: true, gnu_symbol_visibility: 'inlineshidden',
                            cpp_args: ['-ffunction-sections', '-fdata-sections'])
format_dep = declare_dependency(include_directories: root_include, link_with: format_lib, dependencies: json_dep)
