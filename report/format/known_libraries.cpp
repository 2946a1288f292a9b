#include "report/format/known_libraries.h"

#include <fnmatch.h>

#include <algorithm>

#include "report/format/builtin_libraries.h"
#include "report/format/setting_lines.h"
#include "report/format/text_tools.h"

namespace gpuleak::report {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& text) {
  return !text.empty() && std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(pattern, text); });
}

// A pattern for C names must not catch the user's own cublasSetup(), so only one with a scope sees C++ names.
bool matches_function(const std::vector<std::string>& patterns, const std::string& function) {
  const bool plain = has_c_linkage(function);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return (plain || pattern.find_first_of(":(") != std::string::npos) && matches(pattern, function);
  });
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool can_be_owned(const Library& library) { return library.role == Role::library || library.role == Role::allocator; }

bool is_standard_python(std::string_view file) {
  return file.starts_with("<frozen ") || contains(file, "/lib/python3") || contains(file, "/lib64/python3");
}

struct ModuleName {
  explicit ModuleName(const std::string& full)
      : path(full), file(file_name(full)), stem(file.substr(0, file.rfind(".so"))) {
    // Wheels rename the libraries that they carry: libcudart-9335f6a2.so.12.
    constexpr size_t kHashLength = 8;
    const size_t dash = stem.rfind('-');
    if (dash == std::string::npos || stem.size() - dash != kHashLength + 1) return;
    if (stem.find_first_not_of("0123456789abcdef", dash + 1) != std::string::npos) return;
    stem.erase(dash);
    file.erase(dash, kHashLength + 1);
  }

  [[nodiscard]] bool is(const std::string& pattern) const {
    if (pattern.find('/') != std::string::npos) return matches(pattern, path);
    return matches(pattern, stem) || matches(pattern, file);
  }

  std::string path;
  std::string file;
  std::string stem;
};

void append_words(std::vector<std::string>& list, std::string_view value) {
  constexpr std::string_view kSeparators = ", \t\v\f";
  for (size_t start = 0; (start = value.find_first_not_of(kSeparators, start)) != std::string_view::npos;) {
    const size_t end = value.find_first_of(kSeparators, start);
    list.emplace_back(unquote(value.substr(start, end - start)));
    start = end;
  }
}

Library::Objects read_objects(std::string_view value, const SettingLine& line) {
  const std::string word = lower_case(value);
  if (word == "watched") return Library::Objects::watched;
  if (word == "unwatched") return Library::Objects::unwatched;
  if (word != "none") line.reject("unknown value '" + std::string(value) + "'; use none, watched or unwatched");
  return Library::Objects::none;
}

bool read_yes_or_no(const std::string& key, std::string_view value, const SettingLine& line) {
  const std::string word = lower_case(value);
  if (word != "yes" && word != "no") line.reject("expected " + key + " = yes or " + key + " = no");
  return word == "yes";
}

void read_setting(Library& library, const SettingLine& line) {
  const size_t equals = line.text.find('=');
  if (equals == std::string_view::npos) line.reject("expected [Library name] or KEY = VALUE, such as module = libfoo");
  const std::string key = lower_case(trim(line.text.substr(0, equals)));
  const std::string_view value = unquote(trim(line.text.substr(equals + 1)));
  if (value.empty()) line.reject("'" + key + "' has no value; give one or remove the line");

  if (key == "module") return append_words(library.modules, value);
  if (key == "function") return append_words(library.functions, value);
  if (key == "symbol") return append_words(library.symbols, value);
  if (key == "source") return append_words(library.sources, value);
  if (key == "for-caller") return append_words(library.for_caller, value);
  if (key == "pool-code") return append_words(library.pool_code, value);
  if (key == "start-up") return append_words(library.start_up, value);
  if (key == "until-shutdown") return append_words(library.until_shutdown, value);
  if (key == "module-if") {
    const size_t space = value.find_first_of(" \t");
    if (space == std::string_view::npos) line.reject("expected module-if = MODULE TEXT");
    library.modules_if.push_back({std::string(value.substr(0, space)), std::string(trim(value.substr(space)))});
  } else if (key == "ipc-cache") {
    library.ipc_cache = value;
  } else if (key == "pool") {
    library.pool = lower_case(value) != "no";
    library.pool_advice = lower_case(value) == "yes" ? "" : value;
  } else if (key == "pool-switch") {
    library.pool_switch = value;
  } else if (key == "pool-events") {
    library.pool_events = read_yes_or_no(key, value, line);
  } else if (key == "objects") {
    library.objects = read_objects(value, line);
  } else if (key == "caches") {
    library.caches = read_yes_or_no(key, value, line);
  } else if (key == "regions") {
    library.regions = read_yes_or_no(key, value, line);
  } else if (key == "shutdown") {
    library.shutdown = value;
  } else if (key == "role") {
    const auto role = from_name<Role>(lower_case(value));
    if (!role)
      line.reject("unknown role '" + std::string(value) +
                  "'; use library, allocator, test, interposer, header or system");
    library.role = *role;
  } else {
    line.reject("unknown key '" + key +
                "'; use module, module-if, function, symbol, source, for-caller, objects, caches, ipc-cache, pool, "
                "pool-code, pool-switch, pool-events, regions, start-up, until-shutdown, shutdown or role");
  }
}

}  // namespace

bool is_installed_package(std::string_view path) {
  return contains(path, "/site-packages/") || contains(path, "/dist-packages/");
}

std::string_view path_in_packages(std::string_view path) {
  constexpr std::string_view kFolder = "-packages/";
  return is_installed_package(path) ? path.substr(path.rfind(kFolder) + kFolder.size()) : path;
}

bool Library::has_call(const std::string& function) const {
  return matches_function(functions, function) || matches_function(symbols, function);
}

bool Library::acts_for_caller(const std::string& function) const { return matches_function(for_caller, function); }

bool Library::fills_pool(const std::string& function) const { return matches_function(pool_code, function); }

bool Library::starts_up(const std::string& function) const { return matches_function(start_up, function); }

bool Library::keeps_until_shutdown(const std::string& function) const {
  return starts_up(function) || matches_function(until_shutdown, function);
}

bool Library::holds_for_program() const {
  return role == Role::application || role == Role::allocator || name == kPythonSection;
}

KnownLibraries::KnownLibraries() {
  application_.role = Role::application;
  package_.role = Role::package;
  standard_python_.role = Role::system;
  extend(kBuiltinLibraries, "the built-in library list");
}

void KnownLibraries::extend(std::string_view text, std::string_view file) {
  Library* section = nullptr;
  ptrdiff_t added = 0;
  for (const SettingLine& line : setting_lines(text, file)) {
    if (!line.text.starts_with('[')) {
      if (section == nullptr) line.reject("expected a [Library name] line before any other");
      read_setting(*section, line);
      continue;
    }
    const std::string_view name = line.text.ends_with(']') ? trim(line.text.substr(1, line.text.size() - 2)) : "";
    if (name.empty()) line.reject("expected a name in brackets, such as [My library]");
    if (lower_case(name) == kApplication) line.reject("this name is reserved; --own makes a library the application");
    auto found = std::ranges::find(sections_, lower_case(name), [](const Library& l) { return lower_case(l.name); });
    if (found == sections_.end()) {
      found = sections_.emplace(sections_.begin() + added++);
      found->name = name;
    }
    section = &*found;
  }
}

void KnownLibraries::own(std::string_view pattern) { owned_.push_back(lower_case(pattern)); }

void KnownLibraries::name_wrapper(std::string_view pattern) {
  const bool denied = pattern.starts_with(kNoWrapper);
  wrappers_.emplace_back(trim(pattern.substr(denied ? kNoWrapper.size() : 0)), !denied);
}

std::optional<bool> KnownLibraries::named_as_wrapper(std::string_view name) const {
  for (auto rule = wrappers_.rbegin(); rule != wrappers_.rend(); ++rule) {
    // With or without its scopes.
    if (contains_pattern(name, "^" + rule->first + "$") || contains_pattern(name, "::" + rule->first + "$"))
      return rule->second;
  }
  return std::nullopt;
}

bool KnownLibraries::is_owned(std::string_view name) const {
  return std::ranges::any_of(owned_, [&](const auto& pattern) { return contains_pattern(lower_case(name), pattern); });
}

// By the whole name under which it is imported, for which pip's name with hyphens will do.
bool KnownLibraries::is_owned_package(std::string_view path) const {
  if (owned_.empty() || !is_installed_package(path)) return false;
  const std::string_view below = path_in_packages(path);
  const std::string name = lower_case(below.substr(0, below.find_first_of("/.")));
  return std::ranges::any_of(owned_, [&](std::string pattern) {
    std::ranges::replace(pattern, '-', '_');
    std::erase_if(pattern, [](char character) { return character == '^' || character == '$'; });
    return matches(pattern, name);
  });
}

const Library* KnownLibraries::unless_owned(const Library& library) const {
  return can_be_owned(library) && is_owned(library.name) ? &application_ : &library;
}

const Library* KnownLibraries::of_module(const std::string& path, const Mentions& mentions) const {
  const ModuleName name(path);
  const bool owned =
      is_owned(name.file) || is_owned_package(path) || std::ranges::any_of(owned_, [&](const std::string& pattern) {
        return pattern.find('/') != std::string::npos && contains_pattern(lower_case(path), pattern);
      });
  for (const Library& library : sections_) {
    const bool found = std::ranges::any_of(library.modules, [&](const auto& pattern) { return name.is(pattern); }) ||
                       std::ranges::any_of(library.modules_if, [&](const auto& rule) {
                         return name.is(rule.module) && mentions(rule.text);
                       });
    if (found) return owned && can_be_owned(library) ? &application_ : unless_owned(library);
  }
  return owned ? &application_ : nullptr;
}

const Library* KnownLibraries::of_code(const std::string& function, const std::string& file) const {
  for (const Library& library : sections_) {
    if (matches_any(library.sources, file) || matches_function(library.functions, function) ||
        (file.empty() && matches_function(library.symbols, function))) {
      return unless_owned(library);
    }
  }
  return nullptr;
}

const Library& KnownLibraries::of_python_file(const std::string& file) const {
  const auto found = std::ranges::find_if(sections_, [&](const Library& l) { return matches_any(l.sources, file); });
  if (found != sections_.end())
    return can_be_owned(*found) && is_owned_package(file) ? application_ : *unless_owned(*found);
  if (is_installed_package(file)) return is_owned_package(file) ? application_ : package_;
  return is_standard_python(file) ? standard_python_ : application_;
}

const Library* KnownLibraries::named(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Library::name);
  return found == sections_.end() ? nullptr : &*found;
}

}  // namespace gpuleak::report
