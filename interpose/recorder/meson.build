recorder_lib = static_library(
  'preload_recorder',
  'chains.cpp',
  'departures.cpp',
  'devices.cpp',
  'identity.cpp',
  'inheritance.cpp',
  'known_code.cpp',
  'options.cpp',
  'recorder.cpp',
  'report_files.cpp',
  'reserves.cpp',
  'summary.cpp',
  'tests.cpp',
  'threads.cpp',
  dependencies: [checks_dep, stack_dep],
  kwargs: preload_part,
)
recorder_dep = declare_dependency(link_with: recorder_lib, dependencies: [checks_dep, stack_dep])
