executable(
  'fill_pages',
  'entries.cpp',
  'main.cpp',
  'man_parts.cpp',
  'markdown_parts.cpp',
  'schema.cpp',
  link_with: report_libraries,
  dependencies: report_deps,
  override_options: ['optimization=0'] + one_unit,
)
