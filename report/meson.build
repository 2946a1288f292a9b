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
  'analyse/rule_devices.cpp',
  'analyse/rule_growth.cpp',
  'analyse/rule_holdings.cpp',
  'analyse/rule_text.cpp',
  'analyse/rule_violations.cpp',
  'analyse/suppressions.cpp',
  'analyse/timeline.cpp',
)

report_lib = static_library('report', symbolise_sources, analyse_sources,
                            dependencies: [format_dep, dw_dep, fmt_dep])
report_dep = declare_dependency(link_with: report_lib, dependencies: [format_dep, dw_dep, fmt_dep])
