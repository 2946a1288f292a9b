// Names as their authors wrote them, where readable_name falls short.
#pragma once
#include <string>
#include <string_view>

namespace gpuleak::report {

// For a symbol of Rust, of a Fortran module, or of a part of a coroutine by GCC. Empty for any other.
std::string display_name(std::string_view symbol);

}  // namespace gpuleak::report
