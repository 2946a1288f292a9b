project('gpuleak', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=debugoptimized'])

fs = import('fs')
cpp = meson.get_compiler('cpp')
root_include = include_directories('.')
add_project_arguments('-DGPULEAK_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

cuda_candidates = [get_option('toolkit')]
if get_option('toolkit') == ''
  nvcc = find_program('nvcc', required: false, native: true)
  cuda_candidates = nvcc.found() ? [fs.parent(fs.parent(nvcc.full_path()))] : []
  cuda_candidates += ['/usr/local/cuda', '/opt/cuda', '/usr']
endif
cuda_include_dir = ''
foreach folder : cuda_candidates
  foreach below : ['include', 'targets/x86_64-linux/include', 'targets/sbsa-linux/include']
    if cuda_include_dir == '' and fs.is_file(folder / below / 'cudaTypedefs.h')
      cuda_include_dir = folder / below
    endif
  endforeach
endforeach
if cuda_include_dir == ''
  error('No CUDA headers in ' + ', '.join(cuda_candidates) + '. Install the CUDA Toolkit, 12 or newer, ' +
        'and name its folder with -Dtoolkit=DIR.')
endif
cuda_headers = declare_dependency(
  compile_args: cuda_include_dir == '/usr/include' ? [] : ['-isystem', cuda_include_dir])

# Most of a small file's cost is the standard library's headers and templates, so a library is compiled as one unit.
one_unit = get_option('separate_sources') ? [] : ['unity=on', 'unity_size=100']

json_dep = dependency('nlohmann_json', include_type: 'system')
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)

subdir('report/format')
subdir('interpose')
subdir('report')
subdir('tests')
if fs.exists('packaging/meson.build')
  subdir('packaging')
endif
