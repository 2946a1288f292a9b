// Sizes, counts, lists and commands as people read them. Nothing here escapes anything.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::report {

// "5.9", "64"
std::string two_or_more_digits(double value);
// "512 B", "5.9 KiB", "64 MiB"
std::string format_bytes(uint64_t bytes);
// "250 ms", "3.2 s", "5 min", "2.5 h"
std::string format_duration(double seconds);
// "1 error", "1,200 errors", "2 processes"
std::string format_count(uint64_t count, std::string_view noun);
// "a", "a and b", "a, b and c"
std::string format_list(const std::vector<std::string>& items);

// Unchanged unless it lies under `root`.
std::string relative_path(std::string_view path, std::string_view root);
// As it would be typed into a shell.
std::string format_command(const std::vector<std::string>& command);

}  // namespace gpuleak::report
