# All that is installed beside the preload and the CLI.
top = meson.project_source_root()
datadir = get_option('datadir')
docdir = datadir / 'doc/gpuleak'

foreach header : ['gpuleak.h', 'gpuleak_catch2.h', 'gpuleak_doctest.h', 'gpuleak_rmm.h']
  install_headers(top / 'interpose/include' / header)
endforeach
install_man(configure_file(input: 'gpuleak.1.in', output: 'gpuleak.1',
                           configuration: {'VERSION': meson.project_version()}))
install_data('completion/gpuleak.bash', rename: 'gpuleak', install_dir: datadir / 'bash-completion/completions')
install_data('completion/_gpuleak', install_dir: datadir / 'zsh/site-functions')
install_data('completion/gpuleak.fish', install_dir: datadir / 'fish/vendor_completions.d')

install_data(top / 'report/data/report.schema.json', install_dir: datadir / 'gpuleak')

install_data(top / 'LICENSE', install_dir: docdir)
install_data(top / 'report/output/html' / uplot / 'LICENSE', install_dir: docdir / 'licenses/uplot')
install_subdir(top / 'docs', install_dir: docdir)

# Relative to its own place, so that it stays right when the prefix is moved.
pc_prefix = '${pcfiledir}/..'
foreach level : datadir.split('/')
  pc_prefix += '/..'
endforeach
configure_file(input: 'gpuleak.pc.in', output: 'gpuleak.pc', install_dir: datadir / 'pkgconfig',
               configuration: {'PREFIX': fs.is_absolute(datadir) ? get_option('prefix') : pc_prefix,
                               'INCLUDEDIR': '${prefix}' / get_option('includedir'),
                               'LIBDIR': '${prefix}' / get_option('libdir'),
                               'VERSION': meson.project_version()})
