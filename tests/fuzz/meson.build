# Only in a build whose libraries are instrumented for libFuzzer, as `scripts/test fuzz` makes one.
if '-fsanitize=fuzzer-no-link' not in get_option('cpp_args')
  subdir_done()
endif

fuzz_support = static_library('fuzz_support', 'pipeline.cpp', dependencies: report_deps)

# Instrumented, it would take longer than the reader, and its own branches would pass for coverage.
json_mutator = static_library('json_mutator', 'json_mutator.cpp', dependencies: json_dep,
                              cpp_args: '-fno-sanitize=all', override_options: ['optimization=1'])
fuzz_mutator = json_mutator.extract_objects('json_mutator.cpp')
fuzzers = []
foreach name, extra : {
  'ledger': {},
  'process': {'objects': fuzz_mutator},
  'report': {'objects': fuzz_mutator},
  'suppressions': {},
  'elf': {},
}
  fuzzers += executable(name, name + '.cpp', kwargs: extra, link_with: [fuzz_support, libraries_below_cli],
                        dependencies: [report_deps, loader_dep], link_args: '-fsanitize=fuzzer')
endforeach
alias_target('fuzzers', fuzzers)
