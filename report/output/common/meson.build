report_libraries += static_library(
  'output_common',
  files(
    'checkout.cpp',
    'messages.cpp',
  ),
  kwargs: report_folder,
)
