cli_main = files('main.cpp')
