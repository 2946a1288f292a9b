test('recorder', executable(
  'test_recorder',
  files('test_blocks.cpp', 'test_checks.cpp', 'test_elf_file.cpp', 'test_ledger.cpp', 'test_order.cpp',
        'test_properties.cpp', 'test_stack_store.cpp', 'test_tracker.cpp', 'test_vmm_memory.cpp'),
  cpp_args: ['-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'), '-Wno-missing-field-initializers'],
  dependencies: [catch_main_dep, checks_dep, stack_dep, cuda_headers],
  override_options: ['optimization=0'],
  build_by_default: false,
), suite: 'unit')
