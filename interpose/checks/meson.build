# Headers alone: a check is compiled into the hooks whose events it hears.
checks_dep = declare_dependency(dependencies: model_dep)
