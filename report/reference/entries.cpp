#include "report/reference/entries.h"

#include <fmt/core.h>

namespace gpuleak::reference {

bool is_listed(const cli::Option& option) { return !option.is_operand() && !option.help.empty(); }

std::string sentences(std::string_view first, std::string_view second) {
  return second.empty() ? std::string(first) : fmt::format("{}. {}", first, second);
}

std::string replaced(std::string text, char character, std::string_view with) {
  for (size_t at = 0; (at = text.find(character, at)) != std::string::npos; at += with.size())
    text.replace(at, 1, with);
  return text;
}

std::string heading_of(const cli::Option& option) {
  return fmt::format("`{}{}{}`", replaced(std::string(option.flags), ',', "`, `"), option.is_switch() ? "" : " ",
                     option.value_text());
}

std::string effect_of(const cli::Option& option) {
  return sentences(sentences(option.help, option.detail), option.takes == cli::Takes::many ? "It can be repeated" : "");
}

std::string heading_of(const variable::Variable& variable) {
  return fmt::format("`{}{}{}`", variable.name, variable.setting.empty() ? "" : "=", variable.setting);
}

}  // namespace gpuleak::reference
