#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "report/ci/checkout.h"
#include "report/ci/formats.h"
#include "report/ci/messages.h"
#include "report/render/verdict.h"
#include "report/render/words.h"

namespace gpuleak::ci {
namespace {

using nlohmann::json;
using report::terminal_safe;

std::string_view severity_of(const report::Finding& finding) {
  switch (finding.severity) {
    case report::Severity::error: return finding.kind == Kind::leak ? "major" : "critical";
    case report::Severity::warning: return "minor";
    case report::Severity::note: break;
  }
  return "info";
}

json issue(std::string_view check, std::string_view id, std::string_view severity, const std::string& description,
           const Location& place) {
  return {{"type", "issue"},
          {"engine_name", "gpuleak"},
          {"check_name", fmt::format("gpuleak/{}", check)},
          {"categories", json::array({"Bug Risk"})},
          {"fingerprint", fmt::format("gpuleak-{}", terminal_safe(id))},
          {"severity", severity},
          {"description", description},
          {"location", {{"path", place.path}, {"lines", {{"begin", place.line}}}}}};
}

}  // namespace

void render_gitlab(const report::Report& report, const report::RenderOptions& options, std::ostream& out) {
  const Checkout checkout(report, options);
  json issues = json::array();
  // An empty list would read as "no problems", and the format has no place for the state of the run.
  const Location pipeline{".gitlab-ci.yml"};
  for (const report::Problem& problem : report.problems) {
    const std::string id = fmt::format("{}-{}", name_of(problem.cause), issues.size());
    issues.push_back(issue(name_of(problem.cause), id, "blocker", terminal_safe(problem.message), pipeline));
  }
  for (const report::Finding* finding : shown_findings(report, options)) {
    issues.push_back(issue(name_of(finding->kind), finding->id, severity_of(*finding), summary_of(*finding, report),
                           checkout.locate(*finding)));
  }
  if (!finished(report)) {
    issues.push_back(issue("unfinished", "unfinished", "info", terminal_safe(report::verdict(report)), pipeline));
  }
  out << issues.dump(1, ' ', true, json::error_handler_t::replace) << '\n';
}

}  // namespace gpuleak::ci
