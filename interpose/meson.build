# In optimised code, lines are all that a debugger or a profiler can rely on, and the rest is slow to compile.
line_tables_only = get_option('debug') and get_option('optimization') not in ['0', 'g'] ? ['-g1'] : []

# Each folder is a library, built with these settings. The unit tests link them too.
preload_part = {
  'include_directories': root_include,
  'pic': true,
  'gnu_symbol_visibility': 'inlineshidden',
  # The stubs and patches carry no landing pads, so the library must not claim to. The generic tuning clears small
  # structs with `rep stos`, which is slow to start.
  'cpp_args': ['-ffunction-sections', '-fdata-sections'] + line_tables_only +
              cpp.get_supported_arguments('-fcf-protection=none', '-mbranch-protection=none', '-mtune=skylake',
                                          '-Wno-missing-field-initializers'),
  'override_options': ['b_lto=false'] + one_unit,
}

subdir('system')
subdir('loader')
subdir('ledger')
subdir('stack')
subdir('model')
subdir('checks')
subdir('recorder')
subdir('reach')
subdir('holders')
subdir('adapters')
subdir('hooks')
subdir('entry')

preload = shared_library('gpuleak',
  dependencies: entry_dep,
  # The program may bring an older libstdc++, so ours is static. libgcc_s stays shared: a process has one unwinder.
  link_args: ['-static-libstdc++', '-Wl,--gc-sections', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions',
              '-Wl,--version-script=' + exports_map.full_path(),
              '-Wl,--dynamic-list=' + meson.current_source_dir() / 'entry/imports.list'],
  link_depends: [exports_map, 'entry/imports.list'],
  # Where a relocatable package keeps its libunwind.
  build_rpath: '$ORIGIN',
  install_rpath: '$ORIGIN',
  install: true)
