#include "report/cli/sanitizer_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>

#include "report/format/input_error.h"
#include "report/format/text_tools.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

using report::InputError;
using Value = const std::string&;

size_t choose(Value value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, report::lower_case(value));
  if (found == choices.end()) throw InputError("the choices are " + report::format_list(choices));
  return found - choices.begin();
}

void set_tool(SanitizerOptions& /*options*/, Value tool) {
  if (report::lower_case(tool) == "memcheck") return;
  throw InputError(
      fmt::format("gpuleak stands in only for the leak check of memcheck and does not check device accesses; run "
                  "compute-sanitizer for {}",
                  tool));
}

void set_error_status(SanitizerOptions& options, Value value) {
  const char* end = value.data() + value.size();
  const auto [rest, error] = std::from_chars(value.data(), end, options.error_status);
  // 256 would become a passing 0.
  if (error != std::errc() || rest != end || options.error_status < 0 || options.error_status > 255) {
    throw InputError("give a number from 0 to 255");
  }
}

void set_log_file(SanitizerOptions& options, Value pattern) {
  options.log_file.clear();
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t used = 2;
    if (rest.starts_with("%p")) {
      options.log_file += std::to_string(getpid());
    } else if (rest.starts_with("%%")) {
      options.log_file += '%';
    } else if (rest.starts_with("%q{") && rest.find('}') != std::string_view::npos) {
      used = rest.find('}') + 1;
      const std::string variable(rest.substr(3, used - 4));
      const char* value = std::getenv(variable.c_str());
      if (value == nullptr) throw InputError(fmt::format("the variable {} is not set", variable));
      options.log_file += value;
    } else if (rest.starts_with('%')) {
      throw InputError("a % must be part of %p, %q{VARIABLE} or %%");
    } else {
      used = 1;
      options.log_file += rest.front();
    }
    rest.remove_prefix(used);
  }
  if (options.log_file.empty()) throw InputError("the file's name is empty");
}

struct Flag {
  std::string_view name;
  std::string_view value;
  std::string_view help;
  void (*apply)(SanitizerOptions&, Value);
};

constexpr auto kSanitizerFlags = std::to_array<Flag>({
    {"--tool", "memcheck", "The other tools are refused", set_tool},
    {"--leak-check", "full|no", "With no, report only ordering violations (default full)",
     [](SanitizerOptions& options, Value value) {
       options.leak_check = choose(value, {"full", "no"}) == 0;
     }},
    {"--log-file", "FILE", "Not standard output; %p is the pid and %q{VAR} a variable", set_log_file},
    {"--error-exitcode", "N", "The status for findings (default 23)", set_error_status},
    {"--require-cuda-init", "yes|no", "With no, a program that does not use CUDA passes (default yes)",
     [](SanitizerOptions& options, Value value) {
       options.analysis.allow_no_cuda = choose(value, {"yes", "no"}) == 1;
     }},
    {"--print-prefix", "TEXT", "What each line of the log starts with",
     [](SanitizerOptions& options, Value value) { options.prefix = value; }},
});

constexpr auto kOwnFlags = std::to_array<Flag>({
    {"--fail-on", "error|warning|never", "What counts as a defect (default error)",
     [](SanitizerOptions& options, Value value) {
       options.fail_on = static_cast<report::FailOn>(choose(value, {"error", "warning", "never"}));
     }},
    {"--suppressions", "FILE", "In gpuleak's format",
     [](SanitizerOptions& options, Value value) { options.analysis.suppression_files.push_back(value); }},
    {"--baseline", "FILE", "Accept the findings of this JSON report",
     [](SanitizerOptions& options, Value value) { options.baseline = value; }},
    {"--own", "PATTERN", "Treat this library as the application",
     [](SanitizerOptions& options, Value value) { options.analysis.own.push_back(value); }},
});

// These tune device checks or printing. Existing CI jobs pass them, and they change nothing here.
constexpr auto kIgnored = std::to_array<std::string_view>({"--check-api-memory-access",
                                                           "--check-device-heap",
                                                           "--check-exit-code",
                                                           "--demangle",
                                                           "--destroy-on-device-error",
                                                           "--force-synchronization-limit",
                                                           "--kernel-name",
                                                           "--kernel-name-exclude",
                                                           "--launch-count",
                                                           "--launch-skip",
                                                           "--launch-timeout",
                                                           "--num-callers-device",
                                                           "--num-callers-host",
                                                           "--nvtx",
                                                           "--padding",
                                                           "--print-level",
                                                           "--print-limit",
                                                           "--report-api-errors",
                                                           "--show-backtrace",
                                                           "--strip-paths",
                                                           "--target-processes",
                                                           "--track-stream-ordered-races"});
constexpr auto kIgnoredSwitches = std::to_array<std::string_view>(
    {"--check-cache-control", "--force-blocking-launches", "--print-session-details", "--quiet"});

std::string_view name_in(std::string_view argument) { return argument.substr(0, argument.find('=')); }

bool listed(const auto& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

const Flag* find_flag(const auto& flags, std::string_view name) {
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found == flags.end() ? nullptr : &*found;
}

void apply(std::string_view name, const std::optional<std::string>& value, SanitizerOptions& options) {
  const Flag* flag = find_flag(kSanitizerFlags, name);
  if (flag == nullptr) flag = find_flag(kOwnFlags, name);
  if (flag == nullptr && !listed(kIgnored, name)) {
    throw InputError(
        fmt::format("{} is not supported in compute-sanitizer's place; `gpuleak memcheck --help` lists what is", name));
  }
  if (!value) throw InputError(fmt::format("{} needs a value", name));
  try {
    if (flag != nullptr) flag->apply(options, *value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}: {}", name, *value, error.what()));
  }
}

}  // namespace

bool is_sanitizer_flag(std::string_view argument) {
  const std::string_view name = name_in(argument);
  return find_flag(kSanitizerFlags, name) != nullptr || listed(kIgnored, name);
}

SanitizerOptions parse_sanitizer_options(const std::vector<std::string>& arguments) {
  SanitizerOptions options;
  auto next = arguments.begin();
  const auto more = [&] { return next != arguments.end(); };
  while (more() && next->starts_with('-')) {
    const std::string& argument = *next++;
    const std::string_view name = name_in(argument);
    const bool joined = name.size() < argument.size();
    if (argument == "--") break;
    if (argument == "--help" || argument == "-h") {
      options.help = true;
      return options;
    }
    if (listed(kIgnoredSwitches, name)) {
      // Older releases give these a value.
      if (!joined && more() && (*next == "yes" || *next == "no")) ++next;
    } else if (joined) {
      apply(name, argument.substr(name.size() + 1), options);
    } else {
      apply(name, more() ? std::optional(*next++) : std::nullopt, options);
    }
  }
  options.command.assign(next, arguments.end());
  if (options.command.empty())
    throw InputError("name the program to run after the flags, as in `gpuleak memcheck ./app`");
  return options;
}

std::string sanitizer_help() {
  std::string text =
      "Stand in for compute-sanitizer's leak check, as in ctest -T memcheck. Device accesses are not checked.\n"
      "Usage: gpuleak [memcheck] [OPTIONS] COMMAND...\n\nOptions:\n";
  const auto describe = [&](const Flag& flag) {
    text += fmt::format("  {:<31}{}\n", fmt::format("{} {}", flag.name, flag.value), flag.help);
  };
  std::ranges::for_each(kSanitizerFlags, describe);
  std::ranges::for_each(kOwnFlags, describe);
  return text +
         "\nThe common flags that tune compute-sanitizer's device checks and printing are accepted and ignored.\n";
}

}  // namespace gpuleak::cli
