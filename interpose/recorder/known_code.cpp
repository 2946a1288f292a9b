#include "interpose/recorder/known_code.h"

namespace gpuleak::recorder {

using report::Role;

Role KnownCode::role_of(const record::Frame& frame) {
  if (frame.module < 0) return Role::system;
  const auto [known, is_new] = module_roles_.try_emplace(frame.module, Role::application);
  if (!is_new) return known->second;
  // A module's content only tells libraries of one name apart.
  const auto mentions = [](std::string_view /*text*/) { return false; };
  const std::string& path = process_.modules[static_cast<size_t>(frame.module)].path;
  if (const report::Library* library = libraries_.of_module(path, mentions)) known->second = library->role;
  return known->second;
}

Role KnownCode::role_of(const record::PythonFrame& frame) {
  const auto [known, is_new] = file_roles_.try_emplace(frame.file);
  if (is_new) known->second = libraries_.of_python_file(frame.file).role;
  return known->second;
}

bool KnownCode::made_by_library(record::StackIndex stack) {
  for (const record::Frame& frame : process_.stacks[stack].frames) {
    if (const Role role = role_of(frame); !is_passed_over(role)) return role == Role::library;
  }
  for (const record::PythonFrame& frame : process_.stacks[stack].python) {
    if (const Role role = role_of(frame); !is_passed_over(role)) return role == Role::library;
  }
  return false;
}

}  // namespace gpuleak::recorder
