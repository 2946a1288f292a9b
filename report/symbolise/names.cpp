#include "report/symbolise/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <utility>

#include "report/format/text_tools.h"
#include "report/symbolise/display_names.h"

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

// The length of the hash at the end of a name, which stands between `lead` and `trail`.
size_t rust_hash_length(std::string_view name, std::string_view lead, std::string_view trail) {
  constexpr size_t kDigits = 16;
  const size_t length = lead.size() + kDigits + trail.size();
  if (name.size() <= length || !name.ends_with(trail)) return 0;
  const std::string_view hash = name.substr(name.size() - length);
  const bool is_hex = hash.substr(lead.size(), kDigits).find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return hash.starts_with(lead) && is_hex ? length : 0;
}

// In "_RNvCs7Ab9_3app5solve", each name follows its length. A hash or a back reference ends with an underscore.
std::string names_in_rust_symbol(std::string_view symbol) {
  std::string names;
  while (!symbol.empty()) {
    size_t length = 0;
    const char* end = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr;
    if (end == symbol.data()) {
      const bool numbered = symbol.front() == 's' || symbol.front() == 'B';
      symbol.remove_prefix(numbered ? std::min(symbol.find('_'), symbol.size() - 1) + 1 : 1);
      continue;
    }
    symbol.remove_prefix(end - symbol.data());
    if (symbol.starts_with('_')) symbol.remove_prefix(1);
    if (length > 0) names.append(names.empty() ? "" : "::").append(symbol.substr(0, length));
    symbol.remove_prefix(std::min(length, symbol.size()));
  }
  return names;
}

// What follows is a symbol version, or a suffix such as .cold, .constprop.0 or ._omp_fn.2.
std::string_view without_clone_suffix(std::string_view symbol) {
  return symbol.substr(0, symbol.find_first_of(".@", 1));
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  std::string name = demangle(std::string(without_clone_suffix(symbol)));
  if (name.empty() || has_c_linkage(name)) return name;
  drop_noise(name);
  name = std::string(without_return_type(name));
  if (name.size() > kComfortableLength) name = collapse(name, '<', '>', "<...>");
  if (name.size() > kComfortableLength) name = collapse(name, '(', ')', "(...)");
  return name;
}

std::vector<std::string> parameter_types(const std::string& symbol) {
  const std::string name = demangle(symbol);
  std::vector<std::string> types;
  if (!name.ends_with(')')) return types;
  // From the end, since the function's own name may hold brackets of every kind.
  int depth = 0;
  for (size_t at = name.size(), end = name.size() - 1; at-- > 0;) {
    if (name[at] == ')' || name[at] == '>' || name[at] == '}') ++depth;
    if (name[at] == '(' || name[at] == '<' || name[at] == '{') --depth;
    if (depth > 1 || (depth == 1 && name[at] != ',')) continue;
    const size_t start = at + (depth == 1 ? 2 : 1);
    if (start < end) types.insert(types.begin(), name.substr(start, end - start));
    if (depth == 0) return types;
    end = at;
  }
  return {};
}

std::string variable_name(std::string_view symbol) {
  if (std::string name = display_name(symbol); !name.empty()) return name;
  if (symbol.starts_with("_Z")) return readable_name(symbol);
  std::string name(symbol.substr(0, symbol.find('@')));
  // GCC numbers a function's statics.
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string::npos && name[last] == '.' ? name.substr(0, last) : name;
}

std::string bare_name(std::string_view function) {
  if (has_c_linkage(function)) return std::string(function);
  std::string name = collapse(collapse(function, '<', '>', ""), '(', ')', "");
  if (const size_t scope = name.rfind("::"); scope != std::string::npos) name.erase(0, scope + 2);
  return name.substr(0, name.find(' '));
}

std::string lasting_name(std::string_view function) {
  return std::string(without_clone_suffix(bare_name(without_rust_hash(function))));
}

std::string qualified_name(std::string_view function) {
  // Rust's "<Grid as Fill>::fill" is a method of Grid.
  const size_t trait = function.starts_with('<') ? function.find(" as ") : std::string_view::npos;
  if (const size_t method = function.rfind(">::"); trait < method && method != std::string_view::npos)
    return without_template_arguments(function.substr(1, trait - 1)).append(function.substr(method + 1));
  std::string name = collapse(without_template_arguments(without_rust_hash(function)), '(', ')', "");
  // Thrust and CUB hide their version in an inline namespace, such as THRUST_300001_SM_900_NS.
  if (const size_t end = name.find("_NS::"); end != std::string::npos && name.find("::") < end)
    name.erase(name.rfind("::", end), end + 3 - name.rfind("::", end));
  return name.substr(0, name.find(' '));
}

std::string without_rust_hash(std::string_view function) {
  if (function.starts_with("_RN") || function.starts_with("_RI")) return names_in_rust_symbol(function);
  return std::string(function.substr(0, function.size() - rust_hash_length(function, "::h", "")));
}

std::string without_template_arguments(std::string_view name) { return collapse(name, '<', '>', ""); }

bool is_made_by_compiler(std::string_view function) {
  const std::string name = bare_name(without_rust_hash(function));
  const auto is_written = [](char c) { return is_name_character(c) || c == '~'; };
  return name.empty() || name.starts_with("__") || name.starts_with("_GLOBAL_") ||
         !std::ranges::all_of(name, is_written);
}

std::string_view symbol_stem(std::string_view symbol) {
  const std::string_view stem = without_clone_suffix(symbol);
  return stem.substr(0, stem.size() - rust_hash_length(stem, "17h", "E"));
}

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string_view without_abi_suffix(std::string_view call) {
  if (call.ends_with("_ptsz") || call.ends_with("_ptds")) call.remove_suffix(5);
  const size_t version = call.rfind("_v");
  if (version == std::string_view::npos || version + 2 == call.size()) return call;
  const bool numbered = std::ranges::all_of(call.substr(version + 2), [](unsigned char c) { return std::isdigit(c); });
  return numbered ? call.substr(0, version) : call;
}

}  // namespace gpuleak::report
