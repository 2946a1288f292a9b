# Only in a build whose libraries are instrumented for libFuzzer, as `scripts/test fuzz` makes one.
if '-fsanitize=fuzzer-no-link' not in get_option('cpp_args')
  subdir_done()
endif

fuzz_support = static_library('fuzz_support', 'pipeline.cpp', 'json_mutator.cpp', dependencies: report_dep)
fuzz_mutator = fuzz_support.extract_objects('json_mutator.cpp')
fuzzers = []
foreach name, extra : {
  'ledger': {},
  'process': {'objects': fuzz_mutator},
  'report': {'objects': fuzz_mutator},
  'suppressions': {},
  'elf': {},
}
  fuzzers += executable(name, name + '.cpp', kwargs: extra, link_with: fuzz_support,
                        dependencies: [report_dep, loader_dep], link_args: '-fsanitize=fuzzer')
endforeach
alias_target('fuzzers', fuzzers)
