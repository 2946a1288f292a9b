// What the two kinds of hand-written file, suppressions and library lists, have in common.
#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::report {

struct SettingLine {
  std::string origin;  // FILE:LINE
  std::string_view text;

  [[noreturn]] void reject(std::string_view why) const;
};

// The lines that say something, without byte order mark, line ends, # comments and the spaces around them.
std::vector<SettingLine> setting_lines(std::string_view text, std::string_view file);

}  // namespace gpuleak::report
