#include "report/symbolise/display_names.h"

#include <algorithm>
#include <cctype>

#include "report/symbolise/names.h"
#include "report/symbolise/rust_names.h"

namespace gpuleak::report {
namespace {

// GCC names the type of a coroutine's frame after the coroutine's symbol, and that type ends the symbols of its parts:
// "_Z4loadPZ4loadiE14_Z4loadi.Frame.actor". Clang only adds a suffix, as for any clone.
std::string coroutine_name(std::string_view symbol) {
  constexpr std::string_view kFrame = ".Frame";
  const size_t end = symbol.find(kFrame);
  if (!symbol.starts_with("_Z") || end == std::string_view::npos) return {};
  for (size_t start = 1; start < end; ++start) {
    const bool follows_length = symbol.substr(0, start).ends_with(std::to_string(end + kFrame.size() - start));
    if (follows_length && symbol.substr(start).starts_with("_Z"))
      return readable_name(symbol.substr(start, end - start));
  }
  return {};
}

// Fortran's names are in lower case here, so capitals mark their parts.
bool is_fortran_name(std::string_view name) {
  return !name.empty() && std::islower(static_cast<unsigned char>(name.front())) != 0 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

// "MODULE" + `mark` + "NAME". A submodule follows its module after a dot.
std::string name_in_module(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view module = text.substr(0, std::min(at, text.find('.')));
  const std::string_view rest = text.substr(at + mark.size());
  const std::string_view name = rest.substr(0, rest.find_first_of(".@"));
  return is_fortran_name(module) && is_fortran_name(name) ? std::string(module) + "::" + std::string(name) : "";
}

// "MgridFsetupPfill": a module, a submodule, a host, a procedure or a variable, each after its letter.
std::string flang_name(std::string_view parts) {
  constexpr std::string_view kLetters = "MSFPE";
  std::string name;
  for (parts = parts.substr(0, parts.find_first_of(".@")); !parts.empty();) {
    const std::string_view part = parts.substr(1, parts.find_first_of(kLetters, 1) - 1);
    if (kLetters.find(parts.front()) == std::string_view::npos || !is_fortran_name(part)) return {};
    if (parts.front() != 'S') name.append(name.empty() ? "" : "::").append(part);
    parts.remove_prefix(1 + part.size());
  }
  return name;
}

// Of gfortran, Flang and Intel. NVIDIA's "grid_setup_" does not tell where the module's name ends.
std::string fortran_name(std::string_view symbol) {
  if (symbol.starts_with("__")) return name_in_module(symbol.substr(2), "_MOD_");
  if (symbol.starts_with("_Q")) return flang_name(symbol.substr(2));
  return symbol.ends_with('_') ? name_in_module(symbol.substr(0, symbol.size() - 1), "_mp_") : "";
}

}  // namespace

std::string display_name(std::string_view symbol) {
  for (const auto read : {rust_name, coroutine_name, fortran_name}) {
    if (std::string name = read(symbol); !name.empty()) return name;
  }
  return {};
}

}  // namespace gpuleak::report
