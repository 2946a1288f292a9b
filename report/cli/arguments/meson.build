report_libraries += static_library(
  'cli_arguments',
  files(
    'guidance.cpp',
    'markup.cpp',
    'options.cpp',
    'values.cpp',
  ),
  kwargs: cli_folder,
)

# On its own, so that a new row of the table does not compile CLI11 again.
report_libraries += static_library('cli_parser', 'parser.cpp', override_options: cli_options,
                                   dependencies: [report_deps, dependency('CLI11', include_type: 'system')])
