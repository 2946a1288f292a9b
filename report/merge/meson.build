report_libraries += static_library(
  'merge',
  files(
    'combine.cpp',
    'finding_ids.cpp',
    'finding_set.cpp',
    'gatherer.cpp',
    'memory_summary.cpp',
    'merger.cpp',
    'site_notes.cpp',
  ),
  kwargs: report_folder,
)
