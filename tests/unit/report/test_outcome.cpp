// Every output agrees on whether the run finished.
#include <catch2/catch.hpp>
#include <sstream>

#include "report/output/registry.h"
#include "report/policy/comparison.h"
#include "report/policy/verdict.h"
#include "tests/unit/report/builders.h"

namespace gpuleak::report {
namespace {

bool output_holds(std::string_view format, const Report& report, std::string_view text) {
  RenderOptions options;
  options.colour = true;
  std::ostringstream out;
  output_format(format).render(report, options, out);
  return out.view().find(text) != std::string_view::npos;
}

TEST_CASE("all outputs say that a run did not finish, or none does") {
  const std::string how = GENERATE("exited", "killed", "running", "replaced", "command killed");
  CAPTURE(how);
  testing::Job job;
  job.start();
  if (how == "running") job.process().state = ProcessState::running;
  if (how == "killed" || how == "replaced") job.kill({.replaced = how == "replaced"});
  Report report = job.report();
  if (how == "command killed") report.runs.push_back({{"ctest"}, std::nullopt, {std::nullopt, 9}});

  testing::Job earlier;
  earlier.start();
  earlier.hold(earlier.call_at("cuMemAlloc_v2", 5));

  const bool finished = how == "exited";
  CHECK(verdict(report).starts_with("No errors") == finished);
  CHECK(output_holds("text", report, "\x1b[1;32m") == finished);
  CHECK(output_holds("html", report, R"("tone":"clean")") == finished);
  CHECK(output_holds("junit", report, R"(skipped="0")") == finished);
  CHECK(output_holds("github", report, "unfinished") != finished);
  CHECK(output_holds("gitlab", report, "unfinished") != finished);
  CHECK(output_holds("sarif", report, "could not be judged") != finished);
  CHECK(compare(earlier.report(), report).gone.size() == (finished ? 1 : 0));
}

}  // namespace
}  // namespace gpuleak::report
