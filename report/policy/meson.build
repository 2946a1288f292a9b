report_libraries += static_library(
  'policy',
  files(
    'baseline.cpp',
    'comparison.cpp',
    'gate.cpp',
    'outcome.cpp',
    'suppressions.cpp',
    'verdict.cpp',
  ),
  kwargs: report_folder,
)
