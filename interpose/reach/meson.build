reach_lib = static_library(
  'preload_reach',
  'foreign_blocks.cpp',
  'heap.cpp',
  'marker.cpp',
  'memory.cpp',
  'roots.cpp',
  'search.cpp',
  'tasks.cpp',
  dependencies: recorder_dep,
  kwargs: preload_part,
)
reach_dep = declare_dependency(link_with: reach_lib, dependencies: recorder_dep)
