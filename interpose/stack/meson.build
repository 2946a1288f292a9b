stack_lib = static_library(
  'preload_stack',
  'interpreter_finder.cpp',
  'module_map.cpp',
  'python_frames.cpp',
  'python_layouts.cpp',
  'python_lines.cpp',
  'python_memo.cpp',
  'python_strings.cpp',
  'stack_depot.cpp',
  'stack_memo.cpp',
  'stack_store.cpp',
  'unwinder.cpp',
  dependencies: [loader_dep, ledger_dep],
  kwargs: preload_part,
)
stack_dep = declare_dependency(link_with: stack_lib, dependencies: [loader_dep, ledger_dep])
