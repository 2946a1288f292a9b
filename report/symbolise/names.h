// Function names, made fit to read and to compare.
#pragma once
#include <string>
#include <string_view>

namespace gpuleak::report {

// Demangles, and drops the return type, clone suffixes and, in a long name, template arguments.
std::string readable_name(std::string_view symbol);

// "ns::Pool<T>::grow(int)" gives "grow": the part that is the same with and without inlining or debug information.
std::string bare_name(std::string_view function);

// "cuMemAllocAsync_ptsz" and "cublasCreate_v2" as the user writes them.
std::string_view without_abi_suffix(std::string_view call);

}  // namespace gpuleak::report
