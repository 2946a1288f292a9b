uplot = 'third_party/uplot-1.6.32'

# The scripts share one scope, and run in this order.
page_template = custom_target(
  'page_template',
  output: 'page_template.cpp',
  input: files(
    'html/page.html',
    uplot / 'LICENSE',
    uplot / 'uPlot.min.css',
    'html/page.css',
    uplot / 'uPlot.iife.min.js',
    'html/data.js',
    'html/words.js',
    'html/widgets.js',
    'html/findings.js',
    'html/chart.js',
    'html/timelines.js',
    'html/flame.js',
    'html/tables.js',
    'html/page.js',
  ),
  command: [find_program('html/embed.py'), '@OUTPUT@', '@INPUT@'],
)

views_sources = [page_template] + files(
  'html.cpp',
  'html/page_data.cpp',
  'site_totals.cpp',
  'top.cpp',
  'top/rates.cpp',
  'top/screen.cpp',
  'top/snapshot.cpp',
  'top/terminal.cpp',
  'top/view.cpp',
)
