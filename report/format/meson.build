format_dep = declare_dependency(include_directories: root_include, dependencies: json_dep)
