#include "report/cli/sanitizer_options.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "report/cli/sanitizer.h"

namespace gpuleak::cli {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("flags end at the program, whose own flags stay its own") {
  const SanitizerOptions options = parse_sanitizer_options(
      {"--tool", "memcheck", "--leak-check=full", "--error-exitcode", "7", "--target-processes=all",
       "--force-blocking-launches", "yes", "--quiet", "./app", "--tool", "racecheck"});
  CHECK(options.command == Words{"./app", "--tool", "racecheck"});
  CHECK(options.error_status == 7);
  CHECK(options.leak_check);
}

TEST_CASE("the log's name expands the pid, variables and percent signs once") {
  setenv("GPULEAK_TEST_PART", "a%p", 1);
  const SanitizerOptions options = parse_sanitizer_options({"--log-file", "%q{GPULEAK_TEST_PART}.%p.%%p", "./app"});
  CHECK(options.log_file == "a%p." + std::to_string(getpid()) + ".%p");
}

TEST_CASE("what cannot be honoured is refused by name") {
  const auto [arguments, complaint] = GENERATE(table<Words, std::string>({
      {{"--tool", "racecheck", "./app"}, "run compute-sanitizer for racecheck"},
      {{"--tool=initcheck", "./app"}, "does not check device accesses"},
      {{"--leak-check", "some", "./app"}, "full and no"},
      {{"--error-exitcode", "256", "./app"}, "0 to 255"},
      {{"--error-exitcode=1x", "./app"}, "0 to 255"},
      {{"--log-file", "%q{GPULEAK_TEST_UNSET}", "./app"}, "GPULEAK_TEST_UNSET is not set"},
      {{"--log-file", "a%q{b", "./app"}, "must be part of"},
      {{"--log-file", "a%", "./app"}, "must be part of"},
      {{"--log-file"}, "needs a value"},
      {{"--xml", "./app"}, "--xml is not supported"},
      {{"--tool", "memcheck"}, "name the program"},
  }));
  CHECK_THROWS_WITH(parse_sanitizer_options(arguments), Catch::Contains(complaint));
}

TEST_CASE("gpuleak's own commands are not taken for compute-sanitizer's") {
  CHECK(is_sanitizer_command({"--log-file", "x", "./app"}));
  CHECK(is_sanitizer_command({"memcheck", "./app"}));
  CHECK_FALSE(is_sanitizer_command({"run", "--", "./app", "--tool"}));
  CHECK_FALSE(is_sanitizer_command({"--help"}));
  CHECK_FALSE(is_sanitizer_command({}));
}

}  // namespace
}  // namespace gpuleak::cli
