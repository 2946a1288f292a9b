report_libraries += static_library(
  'rules',
  files(
    'crashes.cpp',
    'devices.cpp',
    'growth.cpp',
    'holdings.cpp',
    'ipc_join.cpp',
    'observation.cpp',
    'rise.cpp',
    'rules.cpp',
    'violations.cpp',
  ),
  kwargs: report_folder,
)
