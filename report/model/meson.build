configure_file(output: 'codes.inc', capture: true,
               command: [find_program('list_codes.py'), cuda_include_dir, cpp.cmd_array()])
configure_file(input: '../../interpose/hooks/library_rows.def', output: 'library_releases.inc', capture: true,
               command: [find_program('list_releases.py'), '@INPUT@'])

report_libraries += static_library(
  'model',
  files(
    'code_names.cpp',
    'findings.cpp',
    'growth_groups.cpp',
    'phrases.cpp',
    'rank_shares.cpp',
    'releases.cpp',
    'site_totals.cpp',
    'stored_stacks.cpp',
    'timeline.cpp',
    'wording.cpp',
  ),
  kwargs: report_folder,
)
