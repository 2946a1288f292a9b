#include "report/format/setting_lines.h"

#include <algorithm>

#include "report/format/input_error.h"
#include "report/format/text_tools.h"

namespace gpuleak::report {
namespace {

// A # inside a word is part of it, as in {lambda()#1}.
std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

}  // namespace

void SettingLine::reject(std::string_view why) const { throw InputError(origin + ": " + std::string(why)); }

std::vector<SettingLine> setting_lines(std::string_view text, std::string_view file) {
  std::vector<SettingLine> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_comment(trim(text.substr(0, end)));
    if (!line.empty()) lines.push_back({std::string(file) + ":" + std::to_string(number), line});
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

}  // namespace gpuleak::report
