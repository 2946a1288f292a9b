configure_file(input: 'builtin_libraries.h.in', output: 'builtin_libraries.h',
               configuration: {'LIBRARIES': fs.read('../data/libraries.ini')})

# Not one unit, so that the preload links only the files that it uses.
format_lib = static_library(
  'format',
  'announcement.cpp',
  'json_reader.cpp',
  'json_writer.cpp',
  'known_libraries.cpp',
  'later_contents.cpp',
  'launcher.cpp',
  'ledger_file.cpp',
  'ledger_reader.cpp',
  'ledger_versions.cpp',
  'ledger_view.cpp',
  'live_process.cpp',
  'process_json.cpp',
  'process_reader.cpp',
  'report_folder.cpp',
  'setting_lines.cpp',
  'singletons.cpp',
  'text_tools.cpp',
  include_directories: root_include,
  dependencies: json_dep,
  pic: true,
  gnu_symbol_visibility: 'inlineshidden',
  cpp_args: ['-ffunction-sections', '-fdata-sections'],
)
format_dep = declare_dependency(include_directories: root_include, link_with: format_lib, dependencies: json_dep)
