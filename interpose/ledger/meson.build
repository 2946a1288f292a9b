ledger_lib = static_library(
  'preload_ledger',
  'file_storage.cpp',
  'ledger.cpp',
  dependencies: [system_dep, format_dep],
  kwargs: preload_part,
)
ledger_dep = declare_dependency(link_with: ledger_lib, dependencies: [system_dep, format_dep])
