# Each after those that it imports.
search_modules = []
foreach module : ['objects', 'arrays', 'roots', 'walk', 'links', 'chains', 'garbage', 'look']
  search_modules += '"\\f" R"python(' + module + '\n' + fs.read('search' / module + '.py') + ')python"'
endforeach
configure_file(input: 'search_sources.h.in', output: 'search_sources.h',
               configuration: {'LOADER': fs.read('search/loader.py'), 'MODULES': '\n'.join(search_modules)})

holders_lib = static_library(
  'preload_holders',
  'leftovers.cpp',
  'looks.cpp',
  'python_api.cpp',
  'search.cpp',
  dependencies: recorder_dep,
  kwargs: preload_part,
)
holders_dep = declare_dependency(link_with: holders_lib, dependencies: recorder_dep)
