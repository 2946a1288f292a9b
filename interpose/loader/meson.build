loader_lib = static_library(
  'preload_loader',
  'elf_file.cpp',
  'elf_image.cpp',
  'fork_gate.cpp',
  'lookup.cpp',
  'module_file.cpp',
  'modules.cpp',
  'namesakes.cpp',
  dependencies: [system_dep, dl_dep],
  kwargs: preload_part,
)
loader_dep = declare_dependency(link_with: loader_lib, dependencies: [system_dep, dl_dep])
