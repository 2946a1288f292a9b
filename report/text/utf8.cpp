#include "report/text/utf8.h"

#include <fmt/core.h>

#include <cstdint>
#include <locale>

namespace gpuleak::report {
namespace {

bool is_surrogate(char32_t code) { return code >= 0xd800 && code <= 0xdfff; }

bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

Character first_character(std::string_view text) {
  // Unlike mbrtowc, this facet does not depend on the locale.
  static const auto& decoder = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* begin = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* end = begin;
  char32_t code = 0;
  char32_t* filled = nullptr;
  std::mbstate_t state{};
  decoder.in(state, begin, begin + text.size(), end, &code, &code + 1, filled);
  if (end == begin || is_surrogate(code)) return {U'\ufffd', 1, false};
  return {code, static_cast<size_t>(end - begin), true};
}

std::string terminal_safe(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const auto [code, length, valid] = first_character(text);
    if (valid && !steers_terminal(code)) {
      safe += text.substr(0, length);
    } else if (length > 1) {
      safe += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length);
  }
  return safe;
}

std::string shorten(std::string text, size_t bytes) {
  constexpr std::string_view kMore = "...";
  if (text.size() <= bytes) return text;
  size_t end = 0;
  for (size_t next = 0; next + kMore.size() <= bytes;
       next += first_character(std::string_view(text).substr(next)).length)
    end = next;
  text.resize(end);
  text += kMore;
  return text;
}

}  // namespace gpuleak::report
