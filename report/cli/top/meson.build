report_libraries += static_library(
  'cli_top',
  files(
    'rates.cpp',
    'screen.cpp',
    'snapshot.cpp',
    'terminal.cpp',
    'top.cpp',
    'view.cpp',
  ),
  kwargs: report_folder,
)
