report_libraries += static_library(
  'attribute',
  files(
    'attribute.cpp',
    'frames.cpp',
    'origins.cpp',
    'place.cpp',
    'wrappers.cpp',
  ),
  kwargs: report_folder,
)
