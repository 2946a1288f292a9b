dw_dep = [dependency('libdw'), dependency('libelf')]
fmt_dep = dependency('fmt', include_type: 'system')
cli11_dep = dependency('CLI11', include_type: 'system')

builtin_libraries = configure_file(input: 'data/builtin_libraries.h.in', output: 'builtin_libraries.h',
                                   configuration: {'LIBRARIES': fs.read('data/libraries.ini')})

symbolise_sources = files(
  'symbolise/dwarf_index.cpp',
  'symbolise/elf_file.cpp',
  'symbolise/file_symbols.cpp',
  'symbolise/names.cpp',
)
analyse_sources = files(
  'analyse/advice.cpp',
  'analyse/attribute.cpp',
  'analyse/combine.cpp',
  'analyse/finding_set.cpp',
  'analyse/findings.cpp',
  'analyse/gate.cpp',
  'analyse/growth.cpp',
  'analyse/ipc_join.cpp',
  'analyse/known_libraries.cpp',
  'analyse/memory_summary.cpp',
  'analyse/merger.cpp',
  'analyse/observation.cpp',
  'analyse/origins.cpp',
  'analyse/ranges.cpp',
  'analyse/result_names.cpp',
  'analyse/rule_crashes.cpp',
  'analyse/rule_devices.cpp',
  'analyse/rule_growth.cpp',
  'analyse/rule_holdings.cpp',
  'analyse/rule_text.cpp',
  'analyse/rule_violations.cpp',
  'analyse/suppressions.cpp',
  'analyse/timeline.cpp',
)

render_sources = files(
  'render/facts.cpp',
  'render/finding_text.cpp',
  'render/headline.cpp',
  'render/history_text.cpp',
  'render/json_reader.cpp',
  'render/json_writer.cpp',
  'render/page.cpp',
  'render/summary_findings.cpp',
  'render/summary_processes.cpp',
  'render/text.cpp',
  'render/verdict.cpp',
  'render/words.cpp',
)
cli_sources = files(
  'cli/child.cpp',
  'cli/commands.cpp',
  'cli/evidence_list.cpp',
  'cli/evidence_read.cpp',
  'cli/files.cpp',
  'cli/host.cpp',
  'cli/load.cpp',
  'cli/message.cpp',
  'cli/outputs.cpp',
  'cli/preload_path.cpp',
  'cli/progress.cpp',
  'cli/roster.cpp',
  'cli/run.cpp',
  'cli/run_file.cpp',
)

ci_deps = []
views_deps = []
subdir('ci')
subdir('views')

report_deps = [format_dep, dw_dep, fmt_dep, threads_dep, dl_dep, ci_deps, views_deps]
report_lib = static_library(
  'report', symbolise_sources, analyse_sources, render_sources, cli_sources, ci_sources, views_sources,
  cpp_args: ['-DGPULEAK_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
             '-DGPULEAK_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir'))],
  dependencies: report_deps,
)
report_dep = declare_dependency(link_with: report_lib, dependencies: report_deps)

gpuleak_cli = executable('gpuleak', 'cli/main.cpp', dependencies: [report_dep, cli11_dep], install: true)
