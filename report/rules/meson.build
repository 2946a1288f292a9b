report_libraries += static_library(
  'rules',
  files(
    'consequences.cpp',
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
    'uses.cpp',
    'violations.cpp',
  ),
  kwargs: report_folder,
)
