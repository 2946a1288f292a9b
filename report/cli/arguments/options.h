// The table of options, from which the parser, --help, the completions, the man page and the docs' tables are made.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "report/cli/arguments/request.h"

namespace gpuleak::cli {

using Names = std::vector<std::string_view>;

struct Value {
  std::string text;
  size_t choice = 0;  // its place among the option's choices
  Names chosen{};     // of a list
};

enum class Takes : uint8_t {
  nothing,
  one,
  last,        // it can be given again, and the last one counts
  many,        // it can be given again, and each one counts
  optional,    // one value or none
  old_yes_no,  // nothing, though a `yes` or `no` after it is passed over
};

struct Option {
  std::string_view flags;  // "-o,--output"; without a dash, the name of an operand
  Takes takes = Takes::nothing;
  std::string_view value{};  // its name; without one, the choices are shown
  Names choices{};
  Names commands{};
  std::string_view group = "Options";  // its heading in --help
  std::string help{};                  // Markdown; empty hides the option
  std::string detail{};                // Markdown, for the man page and the docs only
  // Throws InputError with the cause or the remedy, to which the parser adds the flag and the value. None to ignore it.
  void (*store)(Request&, const Value&) = nullptr;
  bool takes_list = false;  // of choices, with commas between them

  [[nodiscard]] bool is_operand() const { return !flags.starts_with('-'); }
  [[nodiscard]] bool is_switch() const { return takes == Takes::nothing || takes == Takes::old_yes_no; }
  [[nodiscard]] bool is_for(const Command& command) const;
  [[nodiscard]] bool has_flag(std::string_view flag) const;
  // "FILE", "[FILE]" or "yes|no".
  [[nodiscard]] std::string value_text() const;
};

// In the order in which they are shown.
const std::vector<Option>& all_options();

}  // namespace gpuleak::cli
