// The tables' texts are Markdown, with `code` and [links](page.md) only. These give their other forms.
#pragma once
#include <string>
#include <string_view>

namespace gpuleak::cli {

std::string to_plain(std::string_view markdown);
std::string to_roff(std::string_view markdown);

}  // namespace gpuleak::cli
