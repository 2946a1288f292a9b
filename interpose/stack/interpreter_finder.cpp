#include "interpose/stack/interpreter_finder.h"

#include <algorithm>

namespace gpuleak::stack {

void InterpreterFinder::survey() {
  std::optional<loader::Module> program;
  std::vector<loader::Module> candidates;
  loader::for_each_module([&](const loader::Module& module) {
    if (!program) program = module;
    if (module.image().find_function("Py_GetVersion") != nullptr) candidates.push_back(module);
  });
  const std::lock_guard lock(mutex_);
  const auto is_home = [&](const loader::Module& module) {
    return module.start == home_.start && module.name == home_.name;
  };
  if (std::ranges::none_of(candidates, is_home)) current_ = nullptr;
  program_ = program.value_or(loader::Module());
  candidates_ = std::move(candidates);
  any_candidate_ = !candidates_.empty();
}

std::pair<uintptr_t, uintptr_t> InterpreterFinder::own_code() {
  const std::lock_guard lock(mutex_);
  return {home_.start, is_embedded_ ? home_.start : home_.end};
}

void* InterpreterFinder::function(const char* name) {
  const std::lock_guard lock(mutex_);
  return current_ != nullptr ? home_.image().find_function(name) : nullptr;
}

void InterpreterFinder::look_along(std::span<void* const> addresses) {
  if (!any_candidate_ || current_ != nullptr) return;
  const std::lock_guard lock(mutex_);
  const auto running = std::ranges::find_if(candidates_, [&](const loader::Module& module) {
    return module.name.empty() || std::ranges::any_of(addresses, [&](void* frame) { return module.contains(frame); });
  });
  if (running == candidates_.end() || current_ != nullptr) return;
  const auto found = python::Interpreter::find([&](const char* name) {
    // A program that names one of the library's variables has the only live copy of it.
    void* copy = running->image().find_function(name) == nullptr ? program_.image().find(name) : nullptr;
    return copy != nullptr ? copy : running->image().find(name);
  });
  if (!found) return;
  home_ = *running;
  const std::string path = home_.absolute_path();
  is_embedded_ = home_.name.empty() && !path.substr(path.rfind('/') + 1).starts_with("python");
  current_ = &found_.emplace_back(*found);
  if (!found->supported()) ledger_.notice(ledger::Topic::python_unsupported, found->version());
}

}  // namespace gpuleak::stack
