#pragma once
#include <string_view>

namespace gpuleak::cli {

// One line on stderr, after the program's name.
void print_message(std::string_view text);

}  // namespace gpuleak::cli
