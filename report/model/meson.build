report_libraries += static_library(
  'model',
  files(
    'advice.cpp',
    'findings.cpp',
    'headline.cpp',
    'phrases.cpp',
    'result_names.cpp',
    'site_totals.cpp',
    'timeline.cpp',
  ),
  kwargs: report_folder,
)
