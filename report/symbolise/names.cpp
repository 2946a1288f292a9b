#include "report/symbolise/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>

#include "report/format/text_tools.h"

namespace gpuleak::report {
namespace {

constexpr size_t kComfortableLength = 80;
constexpr std::string_view kOperator = "operator";

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : symbol;
}

void drop_noise(std::string& name) {
  static constexpr auto kReplacements = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"(anonymous namespace)::", ""},
      {"[abi:cxx11]", ""},
      {"std::__cxx11::", "std::"},
      {"std::__1::", "std::"},
      {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
  });
  for (const auto& [from, to] : kReplacements) {
    for (size_t at = name.find(from); at != std::string::npos; at = name.find(from, at + to.size())) {
      name.replace(at, from.size(), to);
    }
  }
}

// The length of an operator's sign at `at`, whose brackets are not brackets.
size_t operator_sign(std::string_view name, size_t at) {
  if (!name.substr(0, at).ends_with(kOperator)) return 0;
  if (name.substr(at).starts_with("()")) return 2;
  return std::min(name.find_first_not_of("<>=-", at), name.size()) - at;
}

// Replaces each outermost bracketed part.
std::string collapse(std::string_view name, char open, char close, std::string_view replacement) {
  std::string result;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (const size_t sign = operator_sign(name, at)) {
      if (depth == 0) result += name.substr(at, sign);
      at += sign - 1;
    } else if (name[at] == open) {
      if (depth++ == 0) result += replacement;
    } else if (name[at] == close && depth > 0) {
      --depth;
    } else if (depth == 0) {
      result += name[at];
    }
  }
  return result;
}

// Only function templates have one.
std::string_view without_return_type(std::string_view name) {
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && (name[at] == '(' || name.substr(at).starts_with(kOperator))) break;
    if (name[at] == '<') ++depth;
    if (name[at] == '>') --depth;
    if (name[at] == ' ' && depth == 0) start = at + 1;
  }
  return name[start] == '(' ? name : name.substr(start);
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  // What follows is a symbol version, or a clone's suffix such as .cold or .constprop.0.
  std::string name = demangle(std::string(symbol.substr(0, symbol.find_first_of(".@", 1))));
  if (name.empty() || has_c_linkage(name)) return name;
  drop_noise(name);
  name = std::string(without_return_type(name));
  if (name.size() > kComfortableLength) name = collapse(name, '<', '>', "<...>");
  if (name.size() > kComfortableLength) name = collapse(name, '(', ')', "(...)");
  return name;
}

std::string bare_name(std::string_view function) {
  if (has_c_linkage(function)) return std::string(function);
  std::string name = collapse(collapse(function, '<', '>', ""), '(', ')', "");
  if (const size_t scope = name.rfind("::"); scope != std::string::npos) name.erase(0, scope + 2);
  return name.substr(0, name.find(' '));
}

std::string_view without_abi_suffix(std::string_view call) {
  if (call.ends_with("_ptsz") || call.ends_with("_ptds")) call.remove_suffix(5);
  const size_t version = call.rfind("_v");
  if (version == std::string_view::npos || version + 2 == call.size()) return call;
  const bool numbered = std::ranges::all_of(call.substr(version + 2), [](unsigned char c) { return std::isdigit(c); });
  return numbered ? call.substr(0, version) : call;
}

}  // namespace gpuleak::report
