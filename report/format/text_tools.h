// Small operations on names, paths and patterns.
#pragma once
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace gpuleak::report {

std::string_view trim(std::string_view text);
// Without one pair of quotation marks around it.
std::string_view unquote(std::string_view text);
std::string lower_case(std::string_view text);
std::string capitalised(std::string text);

// LeakSanitizer's patterns: found anywhere in the text, with * for any characters and ^ and $ for its ends.
bool contains_pattern(std::string_view text, std::string_view pattern);

// Nothing unless all of the text is one, from 0 up.
template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && !text.starts_with('-') ? std::optional(value) : std::nullopt;
}

inline bool has_c_linkage(std::string_view function) {
  return !function.empty() && function.find_first_of("(:<") == std::string_view::npos;
}

inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace gpuleak::report
