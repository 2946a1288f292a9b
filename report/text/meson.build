report_libraries += static_library(
  'text',
  files(
    'ranges.cpp',
    'utf8.cpp',
    'words.cpp',
  ),
  kwargs: report_folder,
)
