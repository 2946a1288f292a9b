// gpuleak in compute-sanitizer's place, as `ctest -T memcheck` runs it.
#pragma once
#include <string>
#include <vector>

namespace gpuleak::cli {

// The arguments come after the program's name: `memcheck ...`, or one of compute-sanitizer's flags first.
bool is_sanitizer_command(const std::vector<std::string>& arguments);

// Gives the exit status. Throws InputError.
int run_as_sanitizer(const std::vector<std::string>& arguments);

}  // namespace gpuleak::cli
