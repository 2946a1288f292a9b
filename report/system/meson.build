report_libraries += static_library(
  'system',
  files(
    'files.cpp',
    'host.cpp',
    'memory.cpp',
  ),
  kwargs: report_folder,
)
