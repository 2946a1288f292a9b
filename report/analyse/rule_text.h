// What the two kinds of hand-written file, suppressions and library lists, have in common.
#pragma once
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::report {

// Something that the user gave is wrong. The message names the file, the cause and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RuleLine {
  std::string origin;  // FILE:LINE
  std::string_view text;

  [[noreturn]] void reject(std::string_view why) const;
};

// The lines that say something, without byte order mark, line ends, # comments and the spaces around them.
std::vector<RuleLine> rule_lines(std::string_view text, std::string_view file);

std::string_view trim(std::string_view text);
// Without one pair of quotation marks around it.
std::string_view unquote(std::string_view text);
std::string lower_case(std::string_view text);

// LeakSanitizer's patterns: found anywhere in the text, with * for any characters and ^ and $ for its ends.
bool contains_pattern(std::string_view text, std::string_view pattern);

}  // namespace gpuleak::report
