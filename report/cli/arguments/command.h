// A command, as the parser, --help and the man page know it.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace gpuleak::cli {

struct Request;

enum class Syntax : uint8_t {
  plain,
  program,    // the options end at `--` or at a program's name
  sanitizer,  // the same, by compute-sanitizer's habits: choices in any case, any flag again, and --flag= is empty
};

struct Command {
  std::string_view name;
  std::string_view usage{};  // what follows the name
  std::string_view summary{};
  std::string_view detail{};  // Markdown, for the man page only
  std::string_view footer{};  // of its --help
  bool lists_statuses = false;
  Syntax syntax = Syntax::plain;
  // Gives the exit status, or throws InputError or LaunchError.
  int (*execute)(const Request&) = nullptr;
};

inline std::string usage_of(const Command& command) {
  return "gpuleak " + std::string(command.name) + (command.usage.empty() ? "" : " ") + std::string(command.usage);
}

}  // namespace gpuleak::cli
