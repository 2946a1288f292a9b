#include "report/policy/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/format/text_tools.h"
#include "report/model/findings.h"
#include "report/model/phrases.h"
#include "report/policy/call_paths.h"
#include "report/policy/lineage.h"
#include "report/policy/outcome.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

using Programs = std::set<std::string_view>;

std::string_view program_of(const Process& process) {
  return process.command.empty() ? std::string_view() : file_name(process.command.front());
}

// One report, ready for look-ups.
class Side {
 public:
  explicit Side(const Report& report) : report_(report), findings_(comparable_findings(report)) {
    for (const Process& process : report.processes) ++processes_[program_of(process)];
  }

  [[nodiscard]] const std::vector<const Finding*>& findings() const { return findings_; }

  // Like `model`, but of just these paths.
  [[nodiscard]] Finding total_of(const Finding& model, std::vector<Path> paths) const {
    Finding total;
    total.kind = model.kind;
    total.resource = model.resource;
    total.ranks = model.ranks;
    set_paths(total, std::move(paths), report_.processes);
    return total;
  }

  [[nodiscard]] Programs programs() const {
    Programs all;
    for (const auto& [program, count] : processes_) all.insert(program);
    return all;
  }

  [[nodiscard]] Programs programs(const Finding& finding) const {
    Programs holders;
    for (const Share& share : finding.shares) holders.insert(program_of(report_.processes.at(share.process)));
    return holders;
  }

  [[nodiscard]] uint64_t processes_running(const Programs& programs) const {
    uint64_t total = 0;
    for (const std::string_view program : programs) {
      if (const auto found = processes_.find(program); found != processes_.end()) total += found->second;
    }
    return total;
  }

 private:
  const Report& report_;
  std::map<std::string_view, uint64_t> processes_;
  std::vector<const Finding*> findings_;
};

Usage largest_share(const Finding& finding) {
  if (finding.shares.empty()) {
    const uint64_t ranks = std::max<uint64_t>(finding.ranks.size(), 1);
    return {(finding.usage.count + ranks - 1) / ranks, (finding.usage.bytes + ranks - 1) / ranks};
  }
  Usage most;
  for (const Share& share : finding.shares) {
    most = {std::max(most.count, share.usage.count), std::max(most.bytes, share.usage.bytes)};
  }
  return most;
}

// How many times its earlier size a finding may be and still count as the same.
double allowance(const Finding& finding, uint64_t processes_before, uint64_t processes_after) {
  // Runs differ in length.
  const double noise = finding.kind == Kind::growth ? 1.25 : 1;
  const bool one_per_peer = row_of(finding.resource).one_per_peer || finding.kind == Kind::freed_while_imported;
  if (!one_per_peer || processes_before < 2 || processes_after <= processes_before) return noise;
  return noise * static_cast<double>(processes_after - 1) / static_cast<double>(processes_before - 1);
}

struct Measure {
  uint64_t total;
  uint64_t share;
};

// More ranks raise the total and fewer raise each share, so with another number of them both must have risen.
bool exceeds(Measure a, Measure b, bool per_process, double allowed) {
  const auto above = [&](uint64_t x, uint64_t y) { return static_cast<double>(x) > static_cast<double>(y) * allowed; };
  return above(a.total, b.total) && (!per_process || above(a.share, b.share));
}

bool exceeds(const Finding& a, const Finding& b, bool per_process, double allowed) {
  const Usage share_a = largest_share(a);
  const Usage share_b = largest_share(b);
  return exceeds({a.usage.count, share_a.count}, {b.usage.count, share_b.count}, per_process, allowed) ||
         exceeds({a.usage.bytes, share_a.bytes}, {b.usage.bytes, share_b.bytes}, per_process, allowed);
}

std::string describe_sizes(Resource resource, const Usage& was, const Usage& is, bool per_process) {
  const auto amount = [&](const Usage& usage) {
    return resource == Resource::unknown ? format_count(usage.count, "call") : format_amount(resource, usage);
  };
  std::string now = amount(is);
  if (now == amount(was)) now += fmt::format(" ({:+} B)", static_cast<int64_t>(is.bytes - was.bytes));
  return fmt::format("{}{}, was {}", now, per_process ? " in one process" : "", amount(was));
}

Difference compare_sizes(const Finding& was, const Side& before, const Finding& is, const Side& after) {
  Programs programs = before.programs(was);
  programs.merge(after.programs(is));
  const uint64_t processes_before = before.processes_running(programs);
  const uint64_t processes_after = after.processes_running(programs);
  const bool per_process = processes_before != processes_after || processes_before == 0;

  Change change = Change::same;
  if (exceeds(is, was, per_process, allowance(is, processes_before, processes_after))) {
    change = Change::larger;
  } else if (exceeds(was, is, per_process, allowance(is, processes_after, processes_before))) {
    change = Change::smaller;
  }
  if (change == Change::same) return {nullptr, change, "", 0};
  const Usage from = per_process ? largest_share(was) : was.usage;
  const Usage to = per_process ? largest_share(is) : is.usage;
  return {nullptr, change, describe_sizes(is.resource, from, to, per_process),
          std::max(from.bytes, to.bytes) - std::min(from.bytes, to.bytes)};
}

// The first frame in which a new path parts from all that the line had.
std::string describe_new_path(const Lineage& lineage) {
  StepTable table;
  const auto callers_of = [&](const Path& path) { return CallPath(leading_trace(path.stacks), table).callers(); };
  const CallSteps callers = callers_of(lineage.added.front());
  size_t shared = 0;
  for (const std::vector<Path>* known : {&lineage.earlier, &lineage.vanished}) {
    for (const Path& path : *known) {
      const auto same = [](const CallStep* a, const CallStep* b) {
        return a->frame->function == b->frame->function && a->frame->source == b->frame->source;
      };
      shared = std::max<size_t>(shared, std::ranges::mismatch(callers, callers_of(path), same).in1 - callers.begin());
    }
  }
  if (callers.empty()) return "it has a new call path";
  Frame caller = *callers[std::min(shared, callers.size() - 1)]->frame;
  caller.file = std::string(file_name(caller.file));
  return "it has a new caller, " + format_frame(caller, "");
}

// The result names no finding.
Difference compare_lineage(const Lineage& lineage, const Side& before, const Side& after) {
  const Finding is = after.total_of(*lineage.findings.front(), lineage.paths);
  if (lineage.partner == nullptr) return {nullptr, Change::added, "", is.usage.bytes};
  // Accepting a note was not accepting a fault.
  if (lineage.was_note ||
      (is.severity != Severity::note && lineage.partner->severity == Severity::note && lineage.earlier.empty()))
    return {nullptr, Change::worse, "it was only a note", is.usage.bytes};
  if (!lineage.added.empty())
    return {nullptr, Change::added, describe_new_path(lineage), after.total_of(is, lineage.added).usage.bytes};
  std::vector<Path> earlier = lineage.earlier;
  Difference difference = compare_sizes(before.total_of(*lineage.partner, earlier), before, is, after);
  // What one caller has stopped leaking does not make room for another.
  if (difference.change == Change::larger || lineage.vanished.empty()) return difference;
  earlier.insert(earlier.end(), lineage.vanished.begin(), lineage.vanished.end());
  return compare_sizes(before.total_of(*lineage.partner, std::move(earlier)), before, is, after);
}

// 0.1.0 had sites inside allocators. What is still held there may now be part of another finding.
bool is_held_in_allocator(const Finding& was, const Report& after) {
  const auto is_its_site = [&](const Frame& frame) {
    return frame.role == Role::allocator && frame.function == was.site->function && frame.line == was.site->line;
  };
  return was.kind == Kind::leak && was.site && std::ranges::any_of(after.sites, [&](const SiteUsage& site) {
           return site.resource == was.resource && site.at_end.count > 0 &&
                  std::ranges::any_of(site.trace->frames, is_its_site);
         });
}

}  // namespace

bool has_evidence(const Report& report) {
  return std::ranges::all_of(report.problems, [](const Problem& p) { return p.cause == Cause::not_comparable; });
}

bool looked_for(Resource resource, const Report& report) {
  return !row_of(resource).in_pool || std::ranges::count(report.peaks, resource, &Peak::resource) > 0;
}

Comparison compare(const Report& before, const Report& after) {
  const Side earlier(before);
  const Side later(after);
  Lineages lineages = trace_lineages(before, after);

  Comparison result;
  result.in_doubt = std::move(lineages.in_doubt);
  for (const Lineage& lineage : lineages.of_later) {
    const Difference difference = compare_lineage(lineage, earlier, later);
    for (const Finding* is : lineage.findings) result.present.emplace_back(difference).finding = is;
  }

  const bool succeeded = outcome_of(after).all_succeeded();
  // With no program in common, they were renamed; with some, this run is a part of the earlier one.
  const bool same_names = later.processes_running(earlier.programs()) > 0;
  for (const Finding* was : earlier.findings()) {
    if (lineages.still_there.contains(was)) continue;
    const Programs holders = earlier.programs(*was);
    const bool left_out = same_names && !holders.empty() && later.processes_running(holders) == 0;
    const bool checked = has_evidence(after) && looked_for(was->resource, after) && !left_out &&
                         !result.in_doubt.contains(was) && (succeeded || was->kind == Kind::live_at_termination) &&
                         !is_held_in_allocator(*was, after);
    (checked ? result.gone : result.unchecked).push_back(was);
  }
  return result;
}

}  // namespace gpuleak::report
