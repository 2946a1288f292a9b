report_libraries += static_library(
  'policy',
  files(
    'baseline.cpp',
    'call_paths.cpp',
    'comparison.cpp',
    'gate.cpp',
    'landmarks.cpp',
    'lineage.cpp',
    'lost_leaks.cpp',
    'outcome.cpp',
    'pairing.cpp',
    'suppressions.cpp',
    'verdict.cpp',
  ),
  kwargs: report_folder,
)
