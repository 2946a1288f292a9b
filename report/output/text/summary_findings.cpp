// Findings that are summed up rather than shown.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/output/text/facts.h"
#include "report/output/text/summary_text.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

using Findings = std::vector<const Finding*>;
constexpr size_t kMostListed = 5;

// "2.0 MiB of device memory and 8 streams"
std::string total_of(const Findings& findings) {
  std::map<Resource, Usage> totals;
  for (const Finding* finding : findings) add(totals[finding->resource], finding->usage);
  std::vector<std::string> parts;
  parts.reserve(totals.size());
  for (const auto& [resource, usage] : totals) parts.push_back(brief_amount(resource, usage));
  return format_list(parts);
}

std::string one_line(const Finding& finding, const RenderOptions& options) {
  return headline(finding) + (finding.site ? " at " + format_frame(*finding.site, options.source_root) : "");
}

void list_first(Page& page, const Findings& findings, size_t most, const RenderOptions& options) {
  for (size_t i = 0; i < std::min(findings.size(), most); ++i) page.line("      " + one_line(*findings[i], options));
  if (findings.size() > most) page.line(fmt::format("      and {} more (--notes lists them)", findings.size() - most));
}

Findings addresses_of(const std::vector<Finding>& findings) {
  Findings addresses;
  addresses.reserve(findings.size());
  for (const Finding& finding : findings) addresses.push_back(&finding);
  return addresses;
}

// The usual advice for what a library holds is to do nothing. It has other advice where it may be the application's.
bool needs_nothing(const Finding* held) { return held->help == advice(*held); }

std::string sum_up(Excuse excuse, const Findings& findings) {
  switch (excuse) {
    case Excuse::singleton: return total_of(findings) + " kept by singletons (--notes lists them)";
    case Excuse::referenced: return total_of(findings) + " still referenced at the exit (--notes lists them)";
    case Excuse::death_test: return format_count(findings.size(), "fault") + " in death tests (--notes lists them)";
    case Excuse::pool_in_use: return total_of(findings) + " held by pools with leaked pieces (--notes lists them)";
    case Excuse::fixture: return total_of(findings) + " held by fixtures (--notes lists them)";
    case Excuse::cache: return total_of(findings) + " held by caches (--notes lists them)";
    case Excuse::none: break;
  }
  return total_of(findings) + " held until the exit, as is usual";
}

void write_suppressions(Page& page, const Report& report) {
  for (const SuppressionUse& use : report.suppressions) {
    const std::string bytes = use.usage.bytes > 0 ? " (" + format_bytes(use.usage.bytes) + ")" : "";
    write_note(page, use.findings == 0
                         ? fmt::format("unused suppression {} ({})", use.rule, use.origin)
                         : fmt::format("{}{} suppressed by {} ({})", format_count(use.findings, "finding"), bytes,
                                       use.rule, use.origin));
  }
}

}  // namespace

void summarise_notes(Page& page, const Report& report, const RenderOptions& options) {
  std::map<std::string_view, Findings> libraries;
  Findings unfinished;
  std::map<Excuse, Findings> excused;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::note || finding.owner == kCudaRuntime) continue;
    if (finding.excuse != Excuse::none) {
      excused[finding.excuse].push_back(&finding);
    } else if (finding.kind == Kind::idle_pool && !finding.notes.empty()) {
      write_note(page, finding.notes.front() + "; " + finding.help);
    } else if (finding.kind == Kind::out_of_memory) {
      write_note(page, one_line(finding, options) + "; the program recovered");
    } else if (!is_about_holding(finding.kind) || finding.kind == Kind::growth) {
      write_note(page, one_line(finding, options));
    } else if (finding.owner != kApplication) {
      if (!row_of(finding.resource).bookkeeping) libraries[finding.owner].push_back(&finding);
    } else if (finding.kind == Kind::leak) {
      excused[Excuse::none].push_back(&finding);
    } else if (!row_of(finding.resource).bookkeeping) {
      unfinished.push_back(&finding);
    }
  }
  if (!unfinished.empty()) {
    write_note(page, total_of(unfinished) + " not released yet; only an exit would make these leaks");
    list_first(page, unfinished, kMostListed, options);
  }
  for (const auto& [excuse, findings] : excused) write_note(page, sum_up(excuse, findings));
  size_t left = libraries.size();
  for (const auto& [owner, held] : libraries) {
    const char* whose =
        std::ranges::all_of(held, needs_nothing) ? " for itself; not your code" : ", perhaps on your code's behalf";
    write_note(
        page, fmt::format("{} holds {}{}{}", owner, total_of(held), whose, --left == 0 ? " (--notes lists them)" : ""));
  }
}

void write_set_aside(Page& page, const Report& report, const RenderOptions& options) {
  const auto list_on_request = [&](const std::vector<Finding>& findings) {
    if (options.notes) list_first(page, addresses_of(findings), findings.size(), options);
  };
  if (!report.kept.empty()) write_note(page, total_of(addresses_of(report.kept)) + " kept on purpose");
  list_on_request(report.kept);
  write_suppressions(page, report);
  list_on_request(report.suppressed);
  if (!report.baselined.empty()) {
    write_note(page, fmt::format("{} in the baseline {}", format_count(report.baselined.size(), "known finding"),
                                 report.baseline));
  }
  list_on_request(report.baselined);
  for (const Finding& finding : report.fixed) page.line(Ink::good, "fixed", ": " + one_line(finding, options));
}

}  // namespace gpuleak::report
