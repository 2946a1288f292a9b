#include "report/format/text_tools.h"

#include <array>
#include <cctype>

namespace gpuleak::report {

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

std::string capitalised(std::string text) {
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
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
