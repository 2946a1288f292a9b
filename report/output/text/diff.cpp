#include "report/output/text/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/output/text/finding_text.h"
#include "report/output/text/held_diff.h"
#include "report/policy/baseline.h"
#include "report/policy/comparison.h"
#include "report/policy/outcome.h"
#include "report/text/utf8.h"

namespace gpuleak::report {
namespace {

constexpr std::string_view kInDoubt = "not comparable";

void print_problem(const Problem& problem, std::ostream& out) {
  out << fmt::format("error[{}]: {}\n", name_of(problem.cause), terminal_safe(problem.message));
}

class DiffListing {
 public:
  DiffListing(const Report& before, const Report& after, const RenderOptions& options, std::ostream& out)
      : after_(after), options_(options), out_(out), snapshots_(outcome_of(before).running > 0) {}

  void add(const Difference& difference, bool in_doubt) {
    if (!is_shown(*difference.finding) && !is_large_holding(*difference.finding, difference.bytes)) return;
    if (difference.change == Change::same) {
      ++unchanged_;
      return;
    }
    Finding finding = *difference.finding;
    finding.change_detail = difference.detail;
    begin(in_doubt ? kInDoubt : name_of(difference.change), finding);
    if (is_accepted(difference.change)) {
      out_ << site_line(finding) << "      = " << difference.detail << "\n\n";
    } else {
      out_ << finding_body(finding, after_, options_) << '\n';
    }
  }

  void add_absent(std::string_view label, const Finding& finding) {
    if (!is_shown(finding) && !is_large_holding(finding, finding.usage.bytes)) return;
    begin(label, finding);
    out_ << site_line(finding) << '\n';
  }

  void sum_up(const std::vector<std::string>& amounts) {
    for (const std::string& line : amounts) out_ << line << '\n';
    if (counts_.empty()) out_ << (amounts.empty() ? "No differences; " : "Only the totals differ; ");
    for (const auto& [label, count] : counts_) out_ << count << ' ' << label << ", ";
    out_ << unchanged_ << " unchanged.";
    if (const Outcome outcome = outcome_of(after_); outcome.running > 0) {
      out_ << " The second run is still running.";
    } else if (!outcome.finished()) {
      out_ << (outcome.killed > 0 || outcome.killed_command ? " The second run was killed."
                                                            : " The second run ended by exec.");
    }
    out_ << '\n';
  }

 private:
  // Between two snapshots of a live run, what is held is the very question.
  [[nodiscard]] bool is_shown(const Finding& finding) const {
    return finding.severity != Severity::note || options_.notes ||
           (snapshots_ && finding.kind == Kind::live_at_termination);
  }

  // The program's own, such as its tensors. A library's are in the totals.
  static bool is_large_holding(const Finding& note, uint64_t changed_bytes) {
    constexpr uint64_t kLarge = 1 << 20;
    const bool is_held = note.kind == Kind::leak || note.kind == Kind::live_at_termination;
    return is_held && note.owner == kApplication && changed_bytes >= kLarge;
  }

  void begin(std::string_view label, const Finding& finding) {
    out_ << fmt::format("{}: {}[{}]: {}\n", label, name_of(finding.severity), name_of(finding.kind),
                        terminal_safe(headline(finding)));
    const auto known = std::ranges::find(counts_, label, &Count::first);
    ++(known == counts_.end() ? counts_.emplace_back(label, 0) : *known).second;
  }

  [[nodiscard]] std::string site_line(const Finding& finding) const {
    if (!finding.site) return {};
    return fmt::format("  --> {}\n", terminal_safe(format_frame(*finding.site, options_.source_root)));
  }

  using Count = std::pair<std::string_view, uint64_t>;

  const Report& after_;
  const RenderOptions& options_;
  std::ostream& out_;
  bool snapshots_;
  std::vector<Count> counts_;  // in the order of the listing
  uint64_t unchanged_ = 0;
};

}  // namespace

int run_diff(const Report& before, const Report& after, const RenderOptions& options, std::ostream& out) {
  for (const Report* report : {&before, &after}) {
    for (const Problem& problem : report->problems) {
      if (problem.cause != Cause::not_comparable) print_problem(problem, out);
    }
  }
  if (!has_evidence(before) || !has_evidence(after)) {
    out << "No comparison: the evidence is incomplete.\n";
    return kStatusNoVerdict;
  }

  Comparison comparison = compare(before, after);
  std::ranges::stable_sort(comparison.present, {}, [](const Difference& difference) {
    return std::tuple(is_accepted(difference.change), difference.finding->severity, ~difference.bytes);
  });
  DiffListing listing(before, after, options, out);
  for (const Difference& difference : comparison.present)
    listing.add(difference, comparison.in_doubt.contains(difference.finding));
  for (const Finding* finding : comparison.gone) {
    listing.add_absent(finding->severity == Severity::note ? "gone" : "fixed", *finding);
  }
  for (const Finding* finding : comparison.unchecked)
    listing.add_absent(comparison.in_doubt.contains(finding) ? kInDoubt : "not checked", *finding);

  Report gated = after;
  apply_baseline(gated, before, "the first");
  for (const Problem& problem : gated.problems) print_problem(problem, out);
  listing.sum_up(differences_in_holding(before, after));
  return exit_status(gated, options.fail_on);
}

}  // namespace gpuleak::report
