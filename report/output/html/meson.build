uplot = 'third_party/uplot-1.6.32'

# The scripts share one scope, and run in this order.
page_template = custom_target(
  'page_template',
  output: 'page_template.cpp',
  input: files(
    'page.html',
    uplot / 'LICENSE',
    uplot / 'uPlot.min.css',
    'page.css',
    uplot / 'uPlot.iife.min.js',
    'data.js',
    'words.js',
    'widgets.js',
    'filters.js',
    'search.js',
    'finding_card.js',
    'findings.js',
    'grid.js',
    'time_axis.js',
    'chart.js',
    'timelines.js',
    'flame_layout.js',
    'flame.js',
    'tables.js',
    'page.js',
  ),
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

report_libraries += static_library(
  'output_html',
  files(
    'html.cpp',
    'page_data.cpp',
  ),
  page_template,
  kwargs: report_folder,
)
