#pragma once
#include <cstdint>
#include <string_view>

#include "report/format/names.h"

namespace gpuleak::report {

constexpr std::string_view kApplication = "application";  // as an owner

// Whose code a frame is.
enum class Role : uint8_t {
  application,
  package,  // an installed Python package that is no known library: the application's, but not the user's own line
  library,
  cuda,  // the driver or the runtime
  interposer,
  header,  // toolkit and system headers
  system,
  allocator,  // a wrapper, which hands out what it acquires
  test,       // a test framework
};

// Such code is never an owner and never a site.
constexpr bool is_passed_over(Role role) { return role >= Role::cuda; }

}  // namespace gpuleak::report

namespace gpuleak {

template <>
struct Names<report::Role> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"application", "package", "library", "cuda", "interposer", "header", "system", "allocator", "test"});
};

}  // namespace gpuleak
