report_libraries += static_library(
  'rules',
  files(
    'crashes.cpp',
    'devices.cpp',
    'excuses.cpp',
    'growth.cpp',
    'holdings.cpp',
    'ipc_join.cpp',
    'missing_shutdown.cpp',
    'observation.cpp',
    'rise.cpp',
    'rules.cpp',
    'violations.cpp',
  ),
  kwargs: report_folder,
)
