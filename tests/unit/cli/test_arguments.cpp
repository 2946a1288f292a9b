#include <unistd.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>

#include "report/cli/arguments/markup.h"
#include "report/cli/arguments/options.h"
#include "report/cli/arguments/parser.h"
#include "report/cli/commands/commands.h"

namespace gpuleak::cli {
namespace {

using Words = std::vector<std::string>;

Request parse(const Words& words) { return parse_command_line(all_commands(), words); }

Request parse_memcheck(Words words) {
  words.insert(words.begin(), "memcheck");
  return parse(words);
}

TEST_CASE("flags end at the program, whose own flags stay its own") {
  const Request request =
      parse_memcheck({"--tool", "memcheck", "--leak-check=full", "--error-exitcode", "7", "--target-processes=all",
                      "--force-blocking-launches", "yes", "--quiet", "./app", "--tool", "racecheck"});
  CHECK(request.run.command == Words{"./app", "--tool", "racecheck"});
  CHECK(request.memcheck.error_status == 7);
  CHECK(request.memcheck.leak_check);
}

TEST_CASE("the log's name expands the pid, variables and percent signs once") {
  setenv("GPULEAK_TEST_PART", "a%p", 1);
  const Request request = parse_memcheck({"--log-file", "%q{GPULEAK_TEST_PART}.%p.%%p", "./app"});
  CHECK(request.memcheck.log_file == "a%p." + std::to_string(getpid()) + ".%p");
  CHECK(parse_memcheck({"--log-file", "a%q{GPULEAK_TEST_UNSET}b", "./app"}).memcheck.log_file == "ab");
}

TEST_CASE("a size takes the units that reports and people use") {
  const auto [text, bytes] = GENERATE(table<std::string, uint64_t>(
      {{"0", 0}, {"4096", 4096}, {"1MiB", 1 << 20}, {"1.5 GiB", 3ULL << 29}, {"64k", 65536}, {"2MB", 2'000'000}}));
  CHECK(parse({"report", "--min-bytes", text, "--fail-on", "leak"}).render.fail_on.min_bytes == bytes);
}

TEST_CASE("what is no size is refused") {
  const std::string text = GENERATE("MiB", "-1", "1 MiBs", "nan", "inf", "1e3", "99999999TiB", "1,5M");
  CHECK_THROWS_WITH(parse({"report", "--min-bytes=" + text}), Catch::Contains("give a size"));
}

TEST_CASE("each form of compute-sanitizer's flags can come first") {
  const Words flags = GENERATE(Words{"-q"}, Words{"--prefix", "x"}, Words{"--language=fortran"}, Words{"-c", "1"},
                               Words{"-s2"}, Words{"--mode", "launch-and-attach"}, Words{"--generate-coredump", "yes"});
  Words words = flags;
  words.emplace_back("./app");
  CHECK(parse(words).run.command == Words{"./app"});
}

TEST_CASE("what cannot be honoured is refused by name") {
  const auto [arguments, complaint] = GENERATE(table<Words, std::string>({
      {{"--tool", "racecheck", "./app"}, "run compute-sanitizer for racecheck"},
      {{"--tool=initcheck", "./app"}, "does not check device accesses"},
      {{"--leak-check", "some", "./app"}, "full and no"},
      {{"--error-exitcode", "256", "./app"}, "0 to 255"},
      {{"--error-exitcode=1x", "./app"}, "0 to 255"},
      {{"--log-file", "a%q{b", "./app"}, "must be part of"},
      {{"--log-file", "a%", "./app"}, "must be part of"},
      {{"--log-file=", "./app"}, "the file's name is empty"},
      {{"--log-file"}, "--log-file needs a value"},
      {{"--check-optix-leaks", "./app"}, "cannot do what --check-optix-leaks"},
      {{"--mode", "attach"}, "launch-and-attach"},
      {{"--read", "saved", "./app"}, "--read runs no program"},
      {{"--fail-on", "leek", "./app"}, "unjudged, leak,"},
      {{"--fail-on", "leak,,growth", "./app"}, "the choices are"},
      {{"--fail-on=", "./app"}, "the choices are"},
      {{"--fail-on", "never,leak", "./app"}, "give `never` alone"},
      {{"--notes", "./app"}, "--notes is not supported"},
      {{"--tool", "memcheck"}, "name the program"},
  }));
  CHECK_THROWS_WITH(parse_memcheck(arguments), Catch::Contains(complaint));
}

TEST_CASE("memcheck finds the program and the values as compute-sanitizer does") {
  const auto [arguments, prefix, program] = GENERATE(table<Words, std::string, Words>({
      {{"--print-prefix=", "./app", "--own="}, "", {"./app", "--own="}},
      {{"--print-prefix", "", "./app"}, "", {"./app"}},
      {{"--print-prefix", "--own=", "./app"}, "--own=", {"./app"}},
      {{"--print-prefix", "--", "--", "--app", "--"}, "--", {"--app", "--"}},
      {{"--print-prefix=a", "--quiet", "no", "--print-prefix=b", "++"}, "b", {"++"}},
      {{"--print-prefix=a", "--quiet", "no", "--padding=8", "--quiet", "yes", "./app"}, "a", {"./app"}},
      {{"--print-prefix=a", "--quiet", "yes", "yes"}, "a", {"yes"}},
      {{"--print-prefix=a", "--quiet=no", "yes"}, "a", {"yes"}},
      {{"--print-prefix", "--quiet", "yes"}, "--quiet", {"yes"}},
  }));
  const Request request = parse_memcheck(arguments);
  CHECK(request.memcheck.prefix == prefix);
  CHECK(request.run.command == program);
}

TEST_CASE("only memcheck takes choices in any case, and any option twice") {
  const Request request = parse_memcheck({"--fail-on", "NEVER", "--baseline", "a", "--baseline", "b", "./app"});
  CHECK(request.render.fail_on.never);
  CHECK(request.baseline == "b");
  CHECK_THROWS_WITH(parse({"report", "--fail-on", "NEVER"}), Catch::StartsWith("--fail-on NEVER: the choices are"));
  CHECK_THROWS_WITH(parse({"report", "--baseline", "a", "--baseline", "b"}), Catch::Contains("only once"));
  CHECK(parse({"report", "--fail-on", "never", "--fail-on", "warning"}).render.fail_on.severity == Severity::warning);
}

TEST_CASE("gpuleak's own commands are not taken for compute-sanitizer's") {
  CHECK(parse({"--log-file", "x", "./app"}).command->name == "memcheck");
  CHECK(parse({"memcheck", "./app"}).command->name == "memcheck");
  CHECK(parse({"run", "--", "./app", "--tool"}).command->name == "run");
  CHECK(parse({"--help"}).command == nullptr);
  CHECK(parse({}).command == nullptr);
  CHECK_THROWS_WITH(parse({"--fail-on", "never", "./app"}), Catch::EndsWith("gpuleak run --fail-on never -- ./app"));
}

TEST_CASE("run's options end at -- or at the program") {
  CHECK(parse({"run", "--notes", "--", "./app", "--", "-o"}).run.command == Words{"./app", "--", "-o"});
  CHECK(parse({"run", "./app", "--notes", "--", "x"}).run.command == Words{"./app", "--notes", "--", "x"});
  CHECK_THROWS_WITH(parse({"run", "--note", "./app"}), Catch::Contains("unknown option --note"));
}

TEST_CASE("each option names commands that exist, and is stored if it is shown") {
  for (const Option& option : all_options()) {
    CAPTURE(option.flags);
    const auto takers = std::ranges::count_if(all_commands(), [&](const Command& one) { return option.is_for(one); });
    CHECK(takers > 0);
    CHECK(takers == std::ssize(option.commands));
    CHECK((option.help.empty() || option.store != nullptr));
    CHECK((!option.is_switch() || option.value_text().empty()));
  }
}

TEST_CASE("help loses its Markdown in the terminal and in the man page") {
  const std::string_view text = "[FILE] of [`a-b` rules](x.md#y), or [none](z.md)";
  CHECK(to_plain(text) == "[FILE] of a-b rules, or none");
  CHECK(to_roff(text) == R"([FILE] of \fBa\-b\fR rules, or none)");
  CHECK(to_roff(".json") == R"(\&.json)");
}

}  // namespace
}  // namespace gpuleak::cli
