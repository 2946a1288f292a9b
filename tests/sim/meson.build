# A CUDA driver and runtime that need no GPU. docs/testing.md says what they do and do not copy.
sim_dependencies = [cuda_headers, threads_dep, dl_dep]
sim_options = one_unit + ['optimization=2', 'b_sanitize=none', 'b_lto=false']

sim_driver = shared_library('cuda',
  files('driver/address_space.cpp', 'driver/array.cpp', 'driver/callback.cpp', 'driver/capture.cpp',
        'driver/context.cpp', 'driver/copy.cpp', 'driver/default_stream.cpp', 'driver/device.cpp',
        'driver/draining.cpp', 'driver/event.cpp', 'driver/export.cpp', 'driver/fill.cpp', 'driver/function.cpp',
        'driver/graph.cpp', 'driver/graph_exec.cpp', 'driver/graph_memory.cpp', 'driver/graph_node.cpp',
        'driver/graph_update.cpp', 'driver/green_context.cpp', 'driver/heap.cpp', 'driver/host_registration.cpp',
        'driver/interop.cpp', 'driver/ipc.cpp', 'driver/launch.cpp', 'driver/lifecycle.cpp', 'driver/linker.cpp',
        'driver/memory.cpp', 'driver/module.cpp', 'driver/node_parameters.cpp', 'driver/pages.cpp',
        'driver/pointer_query.cpp', 'driver/pool.cpp', 'driver/ptx.cpp', 'driver/stream.cpp',
        'driver/stream_value.cpp', 'driver/texture.cpp', 'driver/transfer.cpp', 'driver/vmm.cpp',
        'driver/work_queue.cpp'),
  soversion: '1',
  include_directories: root_include,
  dependencies: sim_dependencies,
  gnu_symbol_visibility: 'hidden',
  # cuGetProcAddress must give the driver's own functions, not those of a preload with the same names.
  # Like the real one, it has a C++ library of its own, and so calls malloc itself.
  link_args: ['-Wl,-Bsymbolic-functions', '-Wl,-z,nodelete', '-static-libstdc++',
              '-Wl,--version-script=' + meson.current_source_dir() / 'driver/exports.map'],
  link_depends: 'driver/exports.map',
  cpp_args: ['-g0'] + cpp.get_supported_arguments('-fno-ipa-icf', '-Wno-psabi'),
  override_options: sim_options)

sim_runtime_sources = files('runtime/array.cpp', 'runtime/copy.cpp', 'runtime/device.cpp', 'runtime/driver.cpp',
                            'runtime/graph.cpp', 'runtime/graph_node.cpp', 'runtime/launch.cpp', 'runtime/memory.cpp',
                            'runtime/state.cpp', 'runtime/stream.cpp', 'runtime/symbol.cpp')

# Like NVIDIA's binaries: no debug lines, and public functions that open with a plain frame and stay on the stack.
sim_vendor_arguments = ['-g0', '-fno-omit-frame-pointer', '-fno-optimize-sibling-calls']
sim_runtime_arguments = sim_vendor_arguments + ['-fno-exceptions', '-fno-rtti'] + cpp.get_supported_arguments(
  '-fcf-protection=none', '-mbranch-protection=none', '-fno-shrink-wrap', '-fno-schedule-insns2', '-fno-ipa-icf',
  '-fno-gnu-unique')
sim_vendor_options = sim_options + ['b_coverage=false']

sim_cuda_major = cpp.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda_headers).to_int() / 1000
sim_runtime_map = configure_file(input: 'versioned.map.in', output: 'cudart.map',
  configuration: {'soname': 'libcudart.so.@0@'.format(sim_cuda_major), 'patterns': 'cuda*; __cuda*'})

sim_runtime_objects = static_library('runtime_objects', sim_runtime_sources,
  pic: true,
  include_directories: root_include,
  dependencies: sim_dependencies,
  gnu_symbol_visibility: 'hidden',
  cpp_args: sim_runtime_arguments,
  override_options: sim_vendor_options)

sim_runtime = shared_library('cudart',
  link_whole: sim_runtime_objects,
  soversion: sim_cuda_major,
  dependencies: sim_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_build_dir() / 'cudart.map',
  link_depends: sim_runtime_map,
  build_rpath: '$ORIGIN',
  override_options: sim_vendor_options)

sim_static_runtime = custom_target('cudart_static',
  input: sim_runtime_objects,
  output: 'libcudart_static.a',
  command: [find_program('runtime/disguise.py'), '@INPUT@', '@OUTPUT@', cpp.cmd_array()],
  build_by_default: true)

subdir('libs')

alias_target('sim', sim_driver, sim_runtime, sim_static_runtime, sim_libraries)
