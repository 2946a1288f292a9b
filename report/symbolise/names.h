// Function names, made fit to read and to compare.
#pragma once
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::report {

// Demangles, and drops the return type, clone suffixes and, in a long name, template arguments.
std::string readable_name(std::string_view symbol);

// Of a function, as its symbol spells them. Empty where it does not.
std::vector<std::string> parameter_types(const std::string& symbol);

// Of a global, static or thread-local. Fortran's "__grid_MOD_cells" gives "grid::cells".
std::string variable_name(std::string_view symbol);

// "ns::Pool<T>::grow(int)" gives "grow": the part that is the same with and without inlining or debug information.
std::string bare_name(std::string_view function);

// The same without what changes from build to build: "solve._omp_fn.2" and Rust's "app::solve::h0123456789abcdef" give
// "solve".
std::string lasting_name(std::string_view function);

// "ns::Pool<T>::grow(int)" gives "ns::Pool::grow".
std::string qualified_name(std::string_view function);

// Also reads the names out of Rust's newer symbols, which hold the hash of each crate.
std::string without_rust_hash(std::string_view function);

std::string without_template_arguments(std::string_view name);

// Whether it is a lambda, a parallel region or the like, which has no name of its own in the source.
bool is_made_by_compiler(std::string_view function);

// What the symbols of one function's parts and clones start with.
std::string_view symbol_stem(std::string_view symbol);

bool is_name_character(char c);
bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words);

// "cuMemAllocAsync_ptsz" and "cublasCreate_v2" as the user writes them.
std::string_view without_abi_suffix(std::string_view call);

}  // namespace gpuleak::report
