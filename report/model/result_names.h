// The names of CUDA's result codes, without its headers or libraries.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace gpuleak::report {

// In the vocabulary of the call's API. Empty for calls that are not CUDA's, such as munmap.
std::string result_name(std::string_view call, int32_t result);

}  // namespace gpuleak::report
