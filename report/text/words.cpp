#include "report/text/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace gpuleak::report {
namespace {

std::string with_separators(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace

std::string two_or_more_digits(double value) { return fmt::format("{:.{}f}", value, value < 9.95 ? 1 : 0); }

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::string_view kPrefixes = "KMGTPE";
  double value = static_cast<double>(bytes) / 1024;
  size_t prefix = 0;
  for (; value >= 1023.5; ++prefix) value /= 1024;
  return fmt::format("{} {}iB", two_or_more_digits(value), kPrefixes[prefix]);
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 120) return two_or_more_digits(seconds) + " s";
  if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 48 * 3600) return two_or_more_digits(seconds / 3600) + " h";
  return two_or_more_digits(seconds / (24 * 3600)) + " days";
}

std::string format_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_separators(count), noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string format_list(const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  return text;
}

std::string relative_path(std::string_view path, std::string_view root) {
  if (root.ends_with('/')) root.remove_suffix(1);
  const bool inside = !root.empty() && path.starts_with(root) && path.substr(root.size()).starts_with('/');
  return std::string(inside ? path.substr(root.size() + 1) : path);
}

std::string format_command(const std::vector<std::string>& command) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=./:,@%").find(c) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : command) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    text += '\'';
  }
  return text;
}

}  // namespace gpuleak::report
