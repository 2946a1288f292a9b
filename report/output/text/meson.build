report_libraries += static_library(
  'output_text',
  files(
    'diff.cpp',
    'facts.cpp',
    'finding_text.cpp',
    'handle_groups.cpp',
    'held_diff.cpp',
    'history_text.cpp',
    'page.cpp',
    'summary_findings.cpp',
    'summary_gpus.cpp',
    'summary_processes.cpp',
    'text.cpp',
  ),
  kwargs: report_folder,
)
