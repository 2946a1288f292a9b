report_libraries += static_library(
  'cli_commands',
  files(
    'check.cpp',
    'commands.cpp',
    'diff.cpp',
    'doctor.cpp',
    'driver.cpp',
    'memcheck.cpp',
    'report.cpp',
    'run.cpp',
    'top.cpp',
  ),
  kwargs: cli_folder,
)
