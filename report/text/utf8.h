// The one place that decodes UTF-8. Users' text may hold any bytes.
#pragma once
#include <cstddef>
#include <string>
#include <string_view>

namespace gpuleak::report {

struct Character {
  char32_t code = 0;  // U+FFFD unless it is valid
  size_t length = 1;  // in bytes
  bool valid = false;
};

// The text must not be empty. A byte that starts no character is taken alone.
Character first_character(std::string_view text);

// Valid UTF-8 on one line: control characters, direction overrides and stray bytes become \x1b or \u202e.
std::string terminal_safe(std::string_view text);

// At most `bytes` long, cut between characters and then ending in "...".
std::string shorten(std::string text, size_t bytes);

}  // namespace gpuleak::report
