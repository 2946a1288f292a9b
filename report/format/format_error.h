#pragma once
#include <stdexcept>

namespace gpuleak {

// A file's content is not what its format allows. The message gives the cause; the caller adds the file's name.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gpuleak
