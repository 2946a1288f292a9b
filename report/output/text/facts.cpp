#include "report/output/text/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/model/phrases.h"
#include "report/text/ranges.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

using Facts = std::vector<std::string>;

std::string_view phase_text(Phase phase) {
  switch (phase) {
    case Phase::unknown: break;
    case Phase::before_main: return "called before main";
    case Phase::static_destructor: return "called from a static destructor";
    case Phase::thread_local_destructor: return "called from a thread-local destructor";
    case Phase::exit_handler: return "called from an exit handler or static destructor";
    case Phase::host_callback: return "called from a host callback";
    case Phase::forked_child: return "called in a forked child";
  }
  return {};
}

void add_circumstances(Facts& facts, const Finding& finding, const Report& report) {
  if (is_about_holding(finding.kind)) return;
  std::string text(phase_text(finding.phase));
  if (finding.thread != 0) {
    const bool on_main = std::ranges::any_of(
        finding.shares, [&](const Share& share) { return report.processes.at(share.process).pid == finding.thread; });
    if (text.empty()) text = "called";
    text += on_main ? " on the main thread" : fmt::format(" on thread {}", finding.thread);
  }
  if (!finding.result.empty()) text += (text.empty() ? "it returned " : "; it returned ") + finding.result;
  if (!text.empty()) facts.push_back(std::move(text));
}

std::string format_share(const Usage& usage, Resource resource) {
  return usage.bytes > 0 ? format_bytes(usage.bytes) : format_count(usage.count, row_of(resource).noun);
}

// Ranks that differ from the most usual amount stand out.
void add_rank_shares(Facts& facts, const Finding& finding, const Report& report) {
  if (finding.ranks.size() < 2 || !is_about_holding(finding.kind)) return;
  std::map<std::string, std::vector<ProcessIndex>> by_amount;
  std::vector<Share> shares = finding.shares;
  std::ranges::stable_sort(shares, larger, &Share::usage);
  std::vector<std::string> amounts;  // largest first
  for (const Share& share : shares) {
    const auto [entry, added] = by_amount.try_emplace(format_share(share.usage, finding.resource));
    if (added) amounts.push_back(entry->first);
    entry->second.push_back(share.process);
  }
  if (amounts.empty()) return;
  const auto usual = std::ranges::max_element(amounts.rbegin(), amounts.rend(), {},
                                              [&](const auto& amount) { return by_amount[amount].size(); });
  std::string text = *usual + " in each rank";
  amounts.erase(std::next(usual).base());
  std::vector<std::string> odd;
  for (const std::string& amount : amounts) {
    if (odd.size() == kMostNamed) {
      odd.push_back(format_count(amounts.size() - kMostNamed, "other amount"));
      break;
    }
    odd.push_back(fmt::format("{} in {}", amount, format_processes(by_amount[amount], report)));
  }
  facts.push_back(odd.empty() ? text : text + ", except " + format_list(odd));
}

// Under a test runner, the command is what tells the user which test it was.
void add_commands(Facts& facts, const Finding& finding, const Report& report) {
  if (report.processes.size() < 2 || finding.shares.empty()) return;
  const auto is_same_program = [&](const Process& process) {
    return process.command == report.processes.front().command;
  };
  if (!finding.ranks.empty() && is_same_program(report.processes.back()) &&
      std::ranges::all_of(finding.shares,
                          [&](const Share& share) { return is_same_program(report.processes.at(share.process)); })) {
    return;
  }
  std::map<std::vector<std::string>, std::vector<const Process*>> by_command;
  for (const Share& share : finding.shares) {
    const Process& process = report.processes.at(share.process);
    by_command[process.command].push_back(&process);
  }
  size_t shown = 0;
  for (const auto& [command, processes] : by_command) {
    if (shown++ == kMostNamed)
      return facts.push_back("and in " + format_count(by_command.size() - kMostNamed, "other command"));
    const std::string which = processes.size() == 1 ? fmt::format("pid {}", processes.front()->pid)
                                                    : format_count(processes.size(), "process");
    facts.push_back(fmt::format("in {} ({})", format_command(command), which));
  }
}

void add_reach(Facts& facts, const Finding& finding) {
  if (finding.reach == Reach::lost) facts.emplace_back("lost: nothing refers to it any more");
  if (finding.held_by.empty()) return;
  facts.push_back((finding.contents.empty() ? "still referenced by " : "held by ") + finding.held_by);
  if (!finding.contents.empty())
    facts.push_back((finding.kind == Kind::growth ? "when last seen, that had " : "that has ") + finding.contents);
}

void add_growth(Facts& facts, const Growth& growth) {
  std::string text = "it grew";
  if (growth.steps != 0) text += " over " + format_count(growth.steps, growth.steps_marked ? "marked step" : "step");
  if (growth.bytes_per_second > 0 || growth.count_per_second > 0) {
    text += fmt::format("{} by {} for {}", growth.steps != 0 ? "," : "", format_rate(growth),
                        format_duration(growth.seconds));
  }
  if (growth.bytes_per_second > 0 && growth.count_per_second > 0) {
    const double each = std::min(growth.bytes_per_second / growth.count_per_second, 1e18);
    text += fmt::format(", {} at a time", format_bytes(static_cast<uint64_t>(std::round(each))));
  }
  if (growth.seconds_until_full)
    text += fmt::format("; at this rate the GPU is full in {}", format_duration(*growth.seconds_until_full));
  facts.push_back(std::move(text));
}

void add_pressure(Facts& facts, const MemoryPressure& pressure, const RenderOptions& options) {
  if (pressure.gpu_total > 0)
    facts.push_back(
        fmt::format("the GPU had {} free of {}", format_bytes(pressure.gpu_free), format_bytes(pressure.gpu_total)));
  for (const auto& [name, pool] : {std::pair("the stream-ordered pool", pressure.driver_pool),
                                   std::pair("PyTorch's pool", pressure.tensor_pool)}) {
    if (pool.reserved > 0)
      facts.push_back(
          fmt::format("{} had reserved {} and used {}", name, format_bytes(pool.reserved), format_bytes(pool.used)));
  }
  std::vector<std::string> totals;
  std::vector<std::string> pieces;
  for (const ResourceTotal& total : pressure.totals) {
    // A library's memory is in the total of what it is made of.
    if (total.resource == Resource::library_memory) continue;
    (row_of(total.resource).in_pool ? pieces : totals).push_back(format_amount(total.resource, total.usage));
  }
  if (!totals.empty()) facts.push_back("the process held " + format_list(totals));
  if (!pieces.empty()) facts.push_back("in that lay " + format_list(pieces));
  for (const Holder& holder : pressure.holders) {
    if (row_of(holder.resource).one_per_process) continue;
    facts.push_back(
        fmt::format("  {} from {}", format_amount(holder.resource, holder.usage), format_holder(holder, options)));
    if (!holder.held_by.empty()) facts.back() += ", held by " + holder.held_by;
  }
}

void add_gpus(Facts& facts, const Finding& finding, const Report& report) {
  if (report.gpus.size() > 1 && finding.gpus.size() == 1) facts.push_back("on " + finding.gpus.front());
}

}  // namespace

std::string format_processes(const std::vector<ProcessIndex>& processes, const Report& report) {
  std::vector<int32_t> ranks;
  std::vector<std::string> names;
  size_t unnamed = 0;
  for (const ProcessIndex index : processes) {
    const Process& process = report.processes.at(index);
    if (process.rank) {
      ranks.push_back(*process.rank);
    } else if (names.size() < kMostNamed) {
      names.push_back(format_process(process));
    } else {
      ++unnamed;
    }
  }
  if (!ranks.empty()) names.insert(names.begin(), format_ranks(std::move(ranks)));
  if (unnamed > 0) names.push_back(fmt::format("{} more", unnamed));
  return format_list(names);
}

std::string format_holder(const Holder& holder, const RenderOptions& options) {
  if (!holder.site) return holder.owner == kApplication ? "the application" : holder.owner;
  const Frame& site = *holder.site;
  const std::string place =
      site.file.empty() && !site.function.empty() ? site.shown_name() : format_place(site, options.source_root);
  return (holder.owner == kApplication ? "" : holder.owner + " at ") + place;
}

std::vector<std::string> facts_of(const Finding& finding, const Report& report, const RenderOptions& options) {
  Facts facts;
  if (!finding.change_detail.empty()) facts.push_back(finding.change_detail);
  if (!finding.names.empty()) facts.push_back("named " + format_list(finding.names));
  if (!finding.tests.empty()) facts.push_back("in " + format_tests(finding.tests));
  add_reach(facts, finding);
  add_circumstances(facts, finding, report);
  add_rank_shares(facts, finding, report);
  add_commands(facts, finding, report);
  add_gpus(facts, finding, report);
  if (finding.growth) add_growth(facts, *finding.growth);
  if (finding.pressure) add_pressure(facts, *finding.pressure, options);
  if (finding.importers) {
    const uint64_t peak = finding.importers->peak_bytes;
    facts.push_back(
        "open in " + format_processes(finding.importers->processes, report) +
        (peak > 0 ? "; up to " + format_bytes(peak) + " was freed by its owner and still held by a peer" : ""));
  }
  facts.insert(facts.end(), finding.notes.begin(), finding.notes.end());
  return facts;
}

}  // namespace gpuleak::report
