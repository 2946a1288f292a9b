system_lib = static_library(
  'preload_system',
  'files.cpp',
  'spin_lock.cpp',
  dependencies: threads_dep,
  kwargs: preload_part,
)
system_dep = declare_dependency(link_with: system_lib, dependencies: threads_dep)
