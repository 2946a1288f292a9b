report_libraries += static_library(
  'symbolise',
  files(
    'call_numbers.cpp',
    'dwarf_index.cpp',
    'elf_file.cpp',
    'file_symbols.cpp',
    'first_use.cpp',
    'names.cpp',
    'project_folder.cpp',
    'scopes.cpp',
    'source_calls.cpp',
    'source_files.cpp',
    'source_text.cpp',
    'stripped_runtime.cpp',
    'tail_calls.cpp',
  ),
  kwargs: report_folder,
)
