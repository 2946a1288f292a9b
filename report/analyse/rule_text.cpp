#include "report/analyse/rule_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace gpuleak::report {
namespace {

// A # inside a word is part of it, as in {lambda()#1}.
std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

}  // namespace

void RuleLine::reject(std::string_view why) const { throw InputError(fmt::format("{}: {}", origin, why)); }

std::string_view trim(std::string_view text) {
  // The last two are what editors and web pages leave: a byte order mark and a no-break space.
  static constexpr auto kBlanks = std::to_array<std::string_view>({" ", "\t", "\f", "\xEF\xBB\xBF", "\xC2\xA0"});
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string_view unquote(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return quoted && text.find(text.front(), 1) == text.size() - 1 ? text.substr(1, text.size() - 2) : text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<RuleLine> rule_lines(std::string_view text, std::string_view file) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{}: this is not UTF-8 text (UTF-16, perhaps); save it as UTF-8", file));
  }
  std::vector<RuleLine> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_comment(trim(text.substr(0, end)));
    if (!line.empty()) lines.push_back({fmt::format("{}:{}", file, number), line});
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

bool contains_pattern(std::string_view text, std::string_view pattern) {
  if (text.empty()) return false;
  bool at_start = pattern.starts_with('^');
  if (at_start) pattern.remove_prefix(1);
  const bool at_end = pattern.ends_with('$');
  if (at_end) pattern.remove_suffix(1);
  while (true) {
    const size_t star = pattern.find('*');
    const std::string_view piece = pattern.substr(0, star);
    if (star == std::string_view::npos && at_end) return at_start ? text == piece : text.ends_with(piece);
    const size_t found = text.find(piece);
    if (found == std::string_view::npos || (at_start && found != 0)) return false;
    if (star == std::string_view::npos) return true;
    text.remove_prefix(found + piece.size());
    pattern.remove_prefix(star + 1);
    at_start = false;
  }
}

}  // namespace gpuleak::report
