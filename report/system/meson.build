report_libraries += static_library(
  'system',
  files(
    'files.cpp',
    'host.cpp',
  ),
  kwargs: report_folder,
)
