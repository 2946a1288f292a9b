report_libraries += static_library(
  'cli_top',
  files(
    'rates.cpp',
    'screen.cpp',
    'snapshot.cpp',
    'terminal.cpp',
    'view.cpp',
    'watch.cpp',
  ),
  kwargs: cli_folder,
)
