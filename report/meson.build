fmt_dep = dependency('fmt', include_type: 'system')
report_deps = [format_dep, fmt_dep, dependency('libdw'), dependency('libelf'), threads_dep, dl_dep]

# Each folder is one library, built with these settings.
report_folder = {'dependencies': report_deps, 'override_options': one_unit}
report_libraries = []
foreach folder : fs.read('layers.txt').strip().split('\n')
  if not folder.startswith('#') and folder != 'format'
    subdir(folder)
  endif
  if not folder.startswith('cli') and folder != 'reference'
    libraries_below_cli = report_libraries
  endif
endforeach
report_dep = declare_dependency(link_with: report_libraries, dependencies: report_deps)

# The linker keeps the first copy of each template that it meets, and those of cli/ are not optimised.
gpuleak_cli = executable('gpuleak', cli_main, link_whole: [format_lib, libraries_below_cli], dependencies: report_dep,
                         install: true)
