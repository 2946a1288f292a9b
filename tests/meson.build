subdir('sim')
subdir('unit')
subdir('fuzz')
