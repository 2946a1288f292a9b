#include "report/symbolise/rust_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

// Takes a length from the start of `rest`, and then so many characters. In v0 an underscore may stand between them.
std::string_view take_counted(std::string_view& rest, bool may_have_separator) {
  size_t length = 0;
  const char* end = rest.data() + (rest.starts_with('0') ? 1 : rest.size());
  rest.remove_prefix(std::from_chars(rest.data(), end, length).ptr - rest.data());
  if (may_have_separator && rest.starts_with('_')) rest.remove_prefix(1);
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string without_escapes(std::string_view part) {
  static constexpr auto kEscapes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"$u7b$$u7b$", "{"},
      {"$u7d$$u7d$", "}"},
      {"..", "::"},
      {"$LT$", "<"},
      {"$GT$", ">"},
      {"$LP$", "("},
      {"$RP$", ")"},
      {"$RF$", "&"},
      {"$BP$", "*"},
      {"$SP$", "@"},
      {"$C$", ","},
  });
  constexpr size_t kCodeLength = 5;  // "$u20$"
  std::string text;
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    const auto* escape = std::ranges::find_if(kEscapes, [&](const auto& one) { return part.starts_with(one.first); });
    if (escape != kEscapes.end()) {
      text += escape->second;
      part.remove_prefix(escape->first.size());
    } else if (part.starts_with("$u") && part.size() >= kCodeLength && part[kCodeLength - 1] == '$') {
      unsigned char code = '?';
      std::from_chars(&part[2], &part[kCodeLength - 1], code, 16);
      text += static_cast<char>(code);
      part.remove_prefix(kCodeLength);
    } else {
      text += part.front();
      part.remove_prefix(1);
    }
  }
  return text;
}

// As C++ would mangle its path, whose last part is a hash.
std::string legacy_rust_name(std::string_view rest) {
  constexpr size_t kHashLength = 17;
  std::string name;
  for (std::string_view part; !(part = take_counted(rest, false)).empty();) {
    if (rest == "E" || rest.starts_with("E.")) {
      const bool is_hash = part.size() == kHashLength && part.front() == 'h' &&
                           part.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
      return is_hash ? name : "";
    }
    name += (name.empty() ? "" : "::") + without_escapes(part);
  }
  return {};
}

// Reads the path of a v0 symbol, and its generic arguments only to get past them.
class RustV0Reader {
 public:
  explicit RustV0Reader(std::string_view symbol) : whole_(symbol), rest_(symbol) {}

  std::string name() {
    std::string text = path_or_type();
    return failed_ ? "" : text;
  }

 private:
  // Back references can make a short symbol endless.
  static constexpr int kMostSteps = 4000;
  static constexpr int kDeepest = 200;

  char next() {
    failed_ |= rest_.empty() || ++steps_ > kMostSteps;
    if (failed_) return '\0';
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  bool skip(char tag) {
    if (!rest_.starts_with(tag)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool list_goes_on() { return !failed_ && !skip('E'); }

  size_t number() {
    constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (skip('_')) return 0;
    size_t value = 0;
    for (char digit = next(); digit != '_' && !failed_; digit = next())
      value = value * kDigits.size() + kDigits.find(digit);
    return value + 1;
  }

  void skip_number_after(char tag) {
    if (skip(tag)) number();
  }

  // One that is not ASCII stays in Punycode.
  std::string identifier() {
    skip_number_after('s');
    skip('u');
    return std::string(take_counted(rest_, true));
  }

  std::string nested() {
    const char space = next();
    const std::string parent = path_or_type();
    const std::string own = identifier();
    if (std::isupper(static_cast<unsigned char>(space)) != 0)
      return parent + (space == 'C' ? "::{closure}" : "::{shim}");
    return own.empty() ? parent : parent + "::" + own;
  }

  std::string as_trait() {
    const std::string type = path_or_type();
    return "<" + type + " as " + path_or_type() + ">";
  }

  void skip_place_of_impl() {
    skip_number_after('s');
    pass_over_one();
  }

  void pass_over_one() {
    const bool was = std::exchange(passing_over_, true);
    path_or_type();
    passing_over_ = was;
  }

  void skip_constant() {
    if (skip('p')) return;
    if (!skip('B')) next();
    number();
  }

  void skip_arguments() {
    while (list_goes_on()) {
      if (skip('L')) {
        number();
      } else if (skip('K')) {
        skip_constant();
      } else {
        pass_over_one();
      }
    }
  }

  std::string function_type() {
    skip_number_after('G');
    skip('U');
    if (skip('K') && !skip('C')) identifier();
    skip_arguments();
    pass_over_one();
    return "fn(...)";
  }

  std::string trait_object() {
    std::string traits;
    skip_number_after('G');
    while (list_goes_on()) {
      traits += (traits.empty() ? "" : " + ") + path_or_type();
      while (!failed_ && skip('p')) {
        identifier();
        pass_over_one();
      }
    }
    skip_number_after('L');
    return "dyn " + traits;
  }

  std::string referred_to() {
    const size_t place = number();
    failed_ |= place >= whole_.size();
    if (failed_ || passing_over_) return {};
    const std::string_view after = std::exchange(rest_, whole_.substr(place));
    std::string text = path_or_type();
    rest_ = after;
    return text;
  }

  std::string basic_type(char tag) {
    static constexpr auto kByLetter = std::to_array<std::string_view>(
        {"i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
         "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"});
    const std::string_view type = tag >= 'a' && tag <= 'z' ? kByLetter.at(tag - 'a') : "";
    failed_ |= type.empty();
    return std::string(type);
  }

  std::string after_tag(char tag) {
    std::string text;
    switch (tag) {
      case 'C': return identifier();
      case 'N': return nested();
      case 'M': skip_place_of_impl(); return path_or_type();
      case 'X': skip_place_of_impl(); return as_trait();
      case 'Y': return as_trait();
      case 'I':
        text = path_or_type();
        skip_arguments();
        return text;
      case 'B': return referred_to();
      case 'A':
        text = path_or_type();
        skip_constant();
        return "[" + text + "; _]";
      case 'S': return "[" + path_or_type() + "]";
      case 'T': skip_arguments(); return "(...)";
      case 'R': skip_number_after('L'); return "&" + path_or_type();
      case 'Q': skip_number_after('L'); return "&mut " + path_or_type();
      case 'P': return "*const " + path_or_type();
      case 'O': return "*mut " + path_or_type();
      case 'F': return function_type();
      case 'D': return trait_object();
      default: return basic_type(tag);
    }
  }

  std::string path_or_type() {
    failed_ |= ++depth_ > kDeepest;
    std::string text = after_tag(next());
    --depth_;
    return text;
  }

  std::string_view whole_;
  std::string_view rest_;
  int steps_ = 0;
  int depth_ = 0;
  bool passing_over_ = false;
  bool failed_ = false;
};

bool is_standard_crate(std::string_view crate) { return is_any_of(crate, {"std", "core", "alloc"}); }

bool is_standard_path(std::string_view path) { return is_standard_crate(path.substr(0, path.find("::"))); }

// Where rustup's and distributions' compilers say that the library and its own dependencies are.
bool is_standard_source(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return file.ends_with(".rs") && (file.starts_with("/rustc/") || file.starts_with("/rust/deps/") ||
                                   has("/library/std/src/") || has("/library/core/src/") || has("/library/alloc/src/"));
}

// Of "<Type as Trait>::method"; empty for any other name.
std::string_view trait_in(std::string_view name) {
  constexpr std::string_view kAs = " as ";
  const size_t at = name.rfind(kAs);
  return at != std::string_view::npos ? name.substr(at + kAs.size()) : "";
}

// The first crate that it names has the code, except that a trait's default method, with the tag Y, is the trait's.
bool is_standard_v0(std::string_view symbol) {
  const size_t crate = symbol.find("Cs");
  if (symbol.find('Y') < crate) return is_standard_path(trait_in(rust_name(symbol)));
  const size_t hash_end = symbol.find('_', crate);
  if (hash_end == std::string_view::npos) return false;
  symbol.remove_prefix(hash_end + 1);
  return is_standard_crate(take_counted(symbol, true));
}

}  // namespace

std::string rust_name(std::string_view symbol) {
  if (symbol.starts_with("_ZN")) return legacy_rust_name(symbol.substr(3));
  return symbol.starts_with("_RN") || symbol.starts_with("_RI") ? RustV0Reader(symbol.substr(2)).name() : "";
}

bool is_rust_library(std::string_view function, std::string_view file, std::string_view display_name) {
  if (!file.empty()) return is_standard_source(file);
  if (function == "__rust_try") return true;
  if (function.starts_with("_RN") || function.starts_with("_RI")) return is_standard_v0(function);
  // Only its hash tells a name from one in a C++ namespace that is called `core`.
  if (!function.starts_with("_ZN")) return is_standard_path(function) && without_rust_hash(function) != function;
  // readable_name cuts a legacy symbol at its first dot, which is after the crate of a method's type or else its trait.
  const size_t escape = function.rfind('$');
  if (escape == std::string_view::npos) return false;
  if (const std::string_view trait = trait_in(display_name); !trait.empty() && !is_standard_path(trait)) return false;
  return function.starts_with("_ZN4core") || is_standard_crate(function.substr(escape + 1));
}

}  // namespace gpuleak::report
