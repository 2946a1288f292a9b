report_libraries += static_library(
  'output',
  files(
    'github.cpp',
    'gitlab.cpp',
    'json.cpp',
    'junit.cpp',
    'markdown.cpp',
    'prometheus.cpp',
    'registry.cpp',
    'sanitizer_log.cpp',
    'sarif.cpp',
  ),
  kwargs: report_folder,
)
