// Which code is whose: the built-in list, the user's additions and --own. The preload asks it too.
#pragma once
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/format/role.h"

namespace gpuleak::report {

constexpr std::string_view kNoWrapper = "not:";
constexpr std::string_view kPythonSection = "Python";

// One section of a list.
struct Library {
  struct Conditional {
    std::string module;
    std::string text;
  };

  // What it hands out that holds GPU resources.
  enum class Objects : uint8_t { none, watched, unwatched };

  [[nodiscard]] bool has_call(const std::string& function) const;
  [[nodiscard]] bool acts_for_caller(const std::string& function) const;
  [[nodiscard]] bool fills_pool(const std::string& function) const;
  [[nodiscard]] bool starts_up(const std::string& function) const;
  [[nodiscard]] bool keeps_until_shutdown(const std::string& function) const;
  // Whether a pointer in its data is one that the program has, and could release.
  [[nodiscard]] bool holds_for_program() const;

  std::string name;
  Role role = Role::library;
  std::vector<std::string> modules;
  std::vector<Conditional> modules_if;  // for libraries that share a file name
  std::vector<std::string> functions;
  std::vector<std::string> symbols;  // like `functions`, but only where there is no source line
  std::vector<std::string> sources;
  std::vector<std::string> for_caller;  // calls that only acquire or release what their caller asks for
  Objects objects = Objects::none;
  bool caches = true;     // false if all that it holds belongs to one of its handles
  std::string ipc_cache;  // the setting that turns it off
  bool pool = false;
  std::string pool_advice;
  std::vector<std::string> pool_code;  // what takes the pool's blocks; without it, all of the library does
  std::string pool_switch;             // by which --pools turns it off
  bool pool_events = false;            // it records a block's own event when the block comes back
  bool regions = false;  // it runs the program's parallel regions, and never calls the CUDA runtime itself
  // What an allocator acquires under these functions is released by one call, `shutdown`.
  std::vector<std::string> start_up;
  std::vector<std::string> until_shutdown;
  std::string shutdown;
};

class KnownLibraries {
 public:
  KnownLibraries();

  // Its sections come before those already there, or extend the one of the same name. Throws InputError.
  void extend(std::string_view text, std::string_view file);
  // Libraries and modules whose names hold the pattern become the application.
  void own(std::string_view pattern);

  // PATTERN names functions that are wrappers, and not:PATTERN ones that are not. The last to match counts.
  void name_wrapper(std::string_view pattern);
  // What the user has said of a function, or of the section that it is in.
  [[nodiscard]] std::optional<bool> named_as_wrapper(std::string_view name) const;

  // These give null for code that no section knows, and a section with Role::application for what is owned.
  using Mentions = std::function<bool(std::string_view)>;
  [[nodiscard]] const Library* of_module(const std::string& path, const Mentions& mentions) const;
  [[nodiscard]] const Library* of_code(const std::string& function, const std::string& file) const;

  // Code that no section knows is the application's, or else Python's own or an installed package's.
  [[nodiscard]] const Library& of_python_file(const std::string& file) const;

  [[nodiscard]] const Library* named(std::string_view name) const;

 private:
  [[nodiscard]] bool is_owned(std::string_view name) const;
  [[nodiscard]] bool is_owned_package(std::string_view path) const;
  [[nodiscard]] const Library* unless_owned(const Library& library) const;

  std::deque<Library> sections_;
  std::vector<std::string> owned_;
  std::vector<std::pair<std::string, bool>> wrappers_;
  Library application_;
  Library package_;
  Library standard_python_;
};

bool is_installed_package(std::string_view path);
// "torch/nn/functional.py", for an installed package's file. Any other stays whole.
std::string_view path_in_packages(std::string_view path);

}  // namespace gpuleak::report
