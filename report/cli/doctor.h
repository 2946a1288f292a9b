// gpuleak doctor
#pragma once
#include <iosfwd>

namespace gpuleak::cli {

// One line for each check. The status is 0 if gpuleak works here, else 2.
int run_doctor(std::ostream& out);

// `gpuleak doctor --probe`, which the doctor runs under the preload: it frees one allocation and leaks another.
int run_probe();

}  // namespace gpuleak::cli
