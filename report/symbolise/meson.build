report_libraries += static_library(
  'symbolise',
  files(
    'dwarf_index.cpp',
    'elf_file.cpp',
    'file_symbols.cpp',
    'names.cpp',
  ),
  kwargs: report_folder,
)
