hooks_lib = static_library(
  'preload_hooks',
  'array_size.cpp',
  'code_patcher.cpp',
  'driver.cpp',
  'driver_call.cpp',
  'late_calls.cpp',
  'library_hooks.cpp',
  'lookup_hooks.cpp',
  'machine_code.cpp',
  'row.cpp',
  'runtime_calls.cpp',
  'runtime_copy.cpp',
  'stubs.cpp',
  'table.cpp',
  dependencies: [adapters_dep, cuda_headers],
  kwargs: preload_part,
)
hooks_dep = declare_dependency(link_with: hooks_lib, dependencies: adapters_dep)
