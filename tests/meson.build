subdir('sim')
subdir('unit')
