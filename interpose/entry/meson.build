entry_lib = static_library(
  'preload_entry',
  'dlsym.cpp',
  'header_functions.cpp',
  'libc_hooks.cpp',
  'lifecycle.cpp',
  'python_functions.cpp',
  'sleep_hooks.cpp',
  'spawn_hooks.cpp',
  'wait_hooks.cpp',
  dependencies: hooks_dep,
  kwargs: preload_part,
)
# Apart from the rest, whose own calls of free must not be bound to it by the compiler.
free_hook_lib = static_library('preload_free_hook', 'free_hook.cpp', dependencies: hooks_dep, kwargs: preload_part)
entry_dep = declare_dependency(link_whole: [entry_lib, free_hook_lib], dependencies: hooks_dep)

exports_map = custom_target(
  input: 'exports.map.in',
  output: 'exports.map',
  depend_files: files('../adapters/rows.def', '../hooks/library_rows.def', '../hooks/rows.def'),
  # cuda.h decides which rows there are.
  command: [cpp.cmd_array(), '-E', '-P', '-x', 'c', '-I', meson.project_source_root(), '-imacros',
            cuda_include_dir / 'cuda.h', '@INPUT@', '-o', '@OUTPUT@'],
)
