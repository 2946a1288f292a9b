#include "report/cli/arguments/markup.h"

namespace gpuleak::cli {
namespace {

// A bracket that opens no link, as in [FILE], stays.
std::string without_links(std::string_view markdown) {
  std::string text(markdown);
  for (size_t middle = 0; (middle = text.find("](")) != std::string::npos;) {
    text.erase(middle, text.find(')', middle) + 1 - middle);
    text.erase(text.rfind('[', middle - 1), 1);
  }
  return text;
}

}  // namespace

std::string to_plain(std::string_view markdown) {
  std::string text = without_links(markdown);
  std::erase(text, '`');
  return text;
}

std::string to_roff(std::string_view markdown) {
  // A line that starts with one of these would be a request.
  std::string roff = markdown.starts_with('.') || markdown.starts_with('\'') ? "\\&" : "";
  bool bold = false;
  for (const char character : without_links(markdown)) {
    switch (character) {
      case '`': roff += (bold = !bold) ? "\\fB" : "\\fR"; break;
      case '-': roff += "\\-"; break;
      case '\\': roff += "\\e"; break;
      default: roff += character;
    }
  }
  return roff;
}

}  // namespace gpuleak::cli
