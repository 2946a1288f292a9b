// Rust's symbols, in the legacy mangling and in v0.
#pragma once
#include <string>
#include <string_view>

namespace gpuleak::report {

// "app::main::{closure}" or "<app::Grid as app::Fill>::fill", without hashes and generic arguments. Empty unless the
// symbol is Rust's.
std::string rust_name(std::string_view symbol);

// Whether a frame with these members is in the standard library.
bool is_rust_library(std::string_view function, std::string_view file, std::string_view display_name = {});

}  // namespace gpuleak::report
