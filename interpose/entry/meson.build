entry_lib = static_library(
  'preload_entry',
  'dlsym.cpp',
  'header_functions.cpp',
  'libc_hooks.cpp',
  'lifecycle.cpp',
  dependencies: hooks_dep,
  kwargs: preload_part,
)
entry_dep = declare_dependency(link_whole: entry_lib, dependencies: hooks_dep)
