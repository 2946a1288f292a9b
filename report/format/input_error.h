#pragma once
#include <stdexcept>

namespace gpuleak::report {

// Something that the user gave is wrong. The message names the file, the cause and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gpuleak::report
