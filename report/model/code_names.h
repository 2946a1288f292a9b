// The names of results and signals. The build takes them from CUDA's and the system's headers.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace gpuleak::report {

enum class Api : uint8_t { driver, runtime, library, system };

// By the prefix that each API reserves for its calls.
Api api_of(std::string_view call);

// In the vocabulary of the call's API. Empty for calls that are not CUDA's, such as munmap.
std::string result_name(std::string_view call, int32_t result);

// "SIGSEGV", or "signal 40"
std::string signal_name(int32_t signal);

}  // namespace gpuleak::report
