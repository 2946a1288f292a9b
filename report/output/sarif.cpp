#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <ostream>

#include "report/model/wording.h"
#include "report/output/common/checkout.h"
#include "report/output/common/messages.h"
#include "report/policy/outcome.h"
#include "report/policy/verdict.h"
#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

using Json = nlohmann::json;

// GitHub keeps 5,000 results and refuses a file of over 10 MB compressed. Stacks are the first to go.
constexpr size_t kMostResults = 5000;
constexpr size_t kBytesForStacks = 5'000'000;
constexpr size_t kBytesForResults = 4'000'000;
constexpr size_t kMostFrames = 32;
constexpr size_t kMostNotifications = 100;
constexpr const char* kRoot = "%SRCROOT%";

std::string uri_of(std::string_view path) {
  const auto reserved = [](unsigned char c) {
    return std::isalnum(c) == 0 && std::string_view("/-._~").find(static_cast<char>(c)) == std::string_view::npos;
  };
  return (path.starts_with('/') ? "file://" : "") + percent_encode(path, reserved);
}

// In a message, {0} is a placeholder and [a](b) a link.
Json message(std::string_view text) {
  constexpr size_t kLongest = 4000;
  const bool looks_like_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char c : shorten(std::string(text), kLongest)) {
    if (c == '{' || c == '}') escaped += c;
    if (looks_like_link && (c == '[' || c == ']' || c == '\\')) escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

Json location(const SourceLine& place) {
  Json artifact{{"uri", uri_of(place.path)}};
  if (place.inside) artifact["uriBaseId"] = kRoot;
  return {{"physicalLocation", {{"artifactLocation", artifact}, {"region", {{"startLine", place.line}}}}}};
}

Json rules() {
  Json all = Json::array();
  for (const Kind kind : all_values<Kind>()) {
    const KindRow& row = row_of(kind);
    const std::string remedy = general_advice(kind);
    const bool is_note = row.severity == Severity::note;
    all.push_back({{"id", row.name},
                   {"name", row.title},
                   {"shortDescription", {{"text", row.title}}},
                   {"fullDescription", {{"text", row.meaning}}},
                   {"help",
                    {{"text", fmt::format("{} {}", row.meaning, remedy)},
                     {"markdown", fmt::format("{}\n\n**Remedy:** {}", row.meaning, remedy)}}},
                   {"defaultConfiguration", {{"level", name_of(row.severity)}}},
                   {"properties",
                    {{"tags", {"cuda", "reliability"}},
                     {"precision", row.severity == Severity::error ? "very-high" : "high"},
                     {"problem.severity", is_note ? "recommendation" : name_of(row.severity)}}}});
  }
  return all;
}

// The application's lines, from the outermost caller to the CUDA call.
void add_step(Json& flow, const Step& step, const Checkout& checkout) {
  std::vector<const Frame*> frames;
  for (const Frame& frame : step.trace->frames) {
    if (frame.role <= Role::package && !frame.file.empty() && frames.size() < kMostFrames) frames.push_back(&frame);
  }
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const Frame& frame = *frames[frames.size() - 1 - depth];
    const bool innermost = depth + 1 == frames.size();
    const std::string function = frame.function.empty() ? "an unnamed function" : frame.shown_name();
    Json place = location(checkout.locate(frame));
    place["message"] = message(terminal_safe(
        innermost ? fmt::format("{}: {} in {}", step.what, step.trace->call, function) : "in " + function));
    flow.push_back({{"location", std::move(place)},
                    {"nestingLevel", depth},
                    {"importance", innermost ? "essential" : "important"}});
  }
}

Json code_flow(const Finding& finding, const Checkout& checkout) {
  Json flow = Json::array();
  for (const Step& step : history_of(finding)) add_step(flow, step, checkout);
  return flow;
}

std::string_view baseline_state(Change change) {
  if (change == Change::added) return "new";
  return change == Change::same ? "unchanged" : "updated";
}

Json result(const Finding& finding, const Report& report, const Checkout& checkout) {
  const std::string id = terminal_safe(finding.id);
  return {{"ruleId", name_of(finding.kind)},
          {"ruleIndex", static_cast<int>(finding.kind)},
          {"level", name_of(finding.severity)},
          {"message", message(summary_of(finding, report))},
          {"locations", Json::array({location(checkout.locate(finding))})},
          // GitHub's upload computes primaryLocationLineHash, and warns of any other value there.
          {"partialFingerprints", {{"gpuleakId/v1", id}}},
          {"properties",
           {{"resource", name_of(finding.resource)},
            {"owner", terminal_safe(finding.owner)},
            {"count", finding.usage.count},
            {"bytes", finding.usage.bytes}}}};
}

Json results(const std::vector<const Finding*>& findings, const Report& report, const Checkout& checkout) {
  Json all = Json::array();
  size_t result_bytes = 0;
  size_t stack_bytes = 0;
  for (const Finding* finding : findings) {
    Json entry = result(*finding, report, checkout);
    if (finding->change) entry["baselineState"] = baseline_state(*finding->change);
    result_bytes += entry.dump().size();
    if (all.size() == kMostResults || result_bytes > kBytesForResults) break;
    Json flow = stack_bytes < kBytesForStacks ? code_flow(*finding, checkout) : Json::array();
    stack_bytes += flow.dump().size();
    if (!flow.empty() && stack_bytes < kBytesForStacks) {
      entry["codeFlows"][0]["threadFlows"][0]["locations"] = std::move(flow);
    }
    all.push_back(std::move(entry));
  }
  return all;
}

Json invocation(const Report& report, size_t left_out) {
  Json notifications = Json::array();
  const auto notify = [&](std::string_view level, std::string_view text) {
    const Json notification{{"level", level}, {"message", message(terminal_safe(text))}};
    if (notifications.size() < kMostNotifications) notifications.push_back(notification);
  };
  if (left_out > 0) {
    notify("warning", format_count(left_out, "more finding") + " would not fit; --format json has all.");
  }
  if (outcome_of(report).needs_mention()) notify("warning", verdict(report));
  for (const Problem& problem : report.problems) notify("error", problem.message);
  for (const std::string& remark : report.remarks) notify("note", remark);
  return {{"executionSuccessful", report.complete()}, {"toolExecutionNotifications", std::move(notifications)}};
}

}  // namespace

void render_sarif(const Report& report, const RenderOptions& options, std::ostream& out) {
  const Checkout checkout(report, options);
  const std::vector<const Finding*> findings = shown_findings(report, options);
  Json run{{"tool", {{"driver", {{"name", "gpuleak"}, {"semanticVersion", GPULEAK_VERSION}, {"rules", rules()}}}}},
           {"results", results(findings, report, checkout)}};
  run["invocations"] = Json::array({invocation(report, findings.size() - run["results"].size())});
  if (const std::string& root = checkout.options().source_root; root.starts_with('/')) {
    run["originalUriBaseIds"][kRoot]["uri"] = uri_of(root.ends_with('/') ? root : root + '/');
  }
  const Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({std::move(run)})}};
  out << log.dump() << '\n';
}

}  // namespace gpuleak::report
