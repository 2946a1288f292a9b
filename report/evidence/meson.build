report_libraries += static_library(
  'evidence',
  files(
    'fate.cpp',
    'listing.cpp',
    'reading.cpp',
    'run_file.cpp',
    'saved_report.cpp',
  ),
  kwargs: report_folder,
)
