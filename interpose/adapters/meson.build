adapters_lib = static_library(
  'preload_adapters',
  'cupy.cpp',
  'googletest.cpp',
  'kokkos.cpp',
  'nvtx.cpp',
  'pieces.cpp',
  'pytorch.cpp',
  dependencies: holders_dep,
  kwargs: preload_part,
)
adapters_dep = declare_dependency(link_with: adapters_lib, dependencies: holders_dep)
