#include "report/output/text/page.h"

#include <array>

#include "report/text/utf8.h"

namespace gpuleak::report {

void Page::line(Ink label_ink, std::string_view label, std::string_view rest, Ink rest_ink) {
  const size_t start = text_.size();
  write(label_ink, label);
  write(rest_ink, rest);
  // CI runners obey lines that start with :: or hold ##[.
  const size_t first = text_.find_first_not_of(' ', start);
  if (first != std::string::npos && text_.compare(first, 2, "::") == 0) text_.replace(first, 1, "\\x3a");
  for (size_t at = start; (at = text_.find("##[", at)) != std::string::npos;) text_.replace(at + 2, 1, "\\x5b");
  text_ += '\n';
}

void Page::write(Ink ink, std::string_view text) {
  static constexpr auto kCodes = std::to_array<std::string_view>({"", "1;31", "1;33", "1;36", "1;32", "1", "1;34"});
  const bool inked = colour_ && ink != Ink::plain && !text.empty();
  if (inked) text_.append("\x1b[").append(kCodes.at(static_cast<size_t>(ink))).append("m");
  text_ += terminal_safe(text);
  if (inked) text_ += "\x1b[0m";
}

}  // namespace gpuleak::report
