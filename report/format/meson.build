configure_file(input: 'builtin_libraries.h.in', output: 'builtin_libraries.h',
               configuration: {'LIBRARIES': fs.read('../data/libraries.ini')})

format_sources = files('launcher.cpp', 'ledger_reader.cpp', 'ledger_view.cpp', 'process_json.cpp')
format_lib = static_library('format', format_sources, 'known_libraries.cpp', 'setting_lines.cpp', 'text_tools.cpp',
                            include_directories: root_include, dependencies: json_dep,
                            pic: true, gnu_symbol_visibility: 'inlineshidden',
                            cpp_args: ['-ffunction-sections', '-fdata-sections'])
format_dep = declare_dependency(include_directories: root_include, link_with: format_lib, dependencies: json_dep)
