#pragma once
#include <span>
#include <string>
#include <string_view>

namespace gpuleak::reference {

// The lines of a page between the comments "begin NAME" and "end NAME".
struct Part {
  std::string_view name;
  std::string (*make)();
};

std::span<const Part> markdown_parts();
std::span<const Part> man_parts();

}  // namespace gpuleak::reference
