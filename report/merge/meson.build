report_libraries += static_library(
  'merge',
  files(
    'combine.cpp',
    'finding_ids.cpp',
    'finding_set.cpp',
    'gatherer.cpp',
    'memory_summary.cpp',
    'merger.cpp',
    'pool_summary.cpp',
    'site_notes.cpp',
  ),
  kwargs: report_folder,
)
