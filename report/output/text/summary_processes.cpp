// How the processes ended, and how much memory they used.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "report/model/code_names.h"
#include "report/model/phrases.h"
#include "report/output/text/facts.h"
#include "report/output/text/summary_text.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

constexpr size_t kMostEndings = 6;

std::string calls_under_way(const Process& process, const RenderOptions& options) {
  std::set<std::string> calls;
  for (const CallUnderWay& call : process.under_way) {
    if (calls.size() < kMostNamed)
      calls.insert(call.call + (call.site ? " at " + format_place(*call.site, options.source_root) : ""));
  }
  return calls.empty() ? "" : ", during " + format_list({calls.begin(), calls.end()});
}

// Empty for a process that exited with status 0.
std::string fate_of(const Process& process, const RenderOptions& options) {
  if (process.end() == End::running) return "still running";
  if (process.end() == End::replaced) return "replaced by exec";
  if (process.end() == End::succeeded) return {};
  const Ending& ending = process.ending;
  std::string text = ending.signal ? "killed by " + signal_name(*ending.signal) : format_ending(ending);
  if (text.empty()) text = "killed or crashed, or left by a bare system call that no parent saw";
  return text + calls_under_way(process, options) + (process.first_to_fail ? "; the first to fail" : "");
}

void write_fate(Page& page, const Process& process, const std::string& text) {
  const int32_t signal = process.ending.signal.value_or(0);
  if (signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE)
    return page.line(Ink::error, "crash", ": " + text);
  if (process.end() == End::killed) return page.line(Ink::warning, "no exit", ": " + text);
  write_note(page, text);
}

void write_survivors(Page& page, const Report& report) {
  std::vector<std::string> names;
  for (const Run& run : report.runs) names.insert(names.end(), run.outlived_by.begin(), run.outlived_by.end());
  if (names.empty()) return;
  if (names.size() > kMostNamed) {
    names.resize(kMostNamed);
    names.emplace_back("others");
  }
  page.line(Ink::warning, "no exit",
            ": " + format_list(names) + " outlived the command; make it wait, or run `gpuleak report` later");
}

// Without --notes, a library is named once, whichever lines called it.
std::string holders_of(const Peak& peak, const RenderOptions& options) {
  std::vector<Holder> holders;
  for (Holder holder : peak.holders) {
    const bool by_name = holder.owner != kApplication && !options.notes;
    const auto same = by_name ? std::ranges::find(holders, holder.owner, &Holder::owner) : holders.end();
    if (by_name) holder.site.reset();
    if (same == holders.end()) {
      holders.push_back(std::move(holder));
    } else {
      add(same->usage, holder.usage);
    }
  }
  std::ranges::stable_sort(holders, larger, &Holder::usage);
  std::vector<std::string> names;
  for (const Holder& holder : holders) {
    if (names.size() == kMostNamed && !options.notes) break;
    const std::string share =
        holder.usage.bytes > 0 ? format_bytes(holder.usage.bytes) : std::to_string(holder.usage.count);
    names.push_back(format_holder(holder, options) + (holders.size() > 1 ? " (" + share + ")" : ""));
  }
  return names.empty() ? "" : ", from " + format_list(names);
}

bool is_pools_content(const Peak& peak) { return row_of(peak.resource).in_pool && peak.usage.bytes >= 1 << 20; }

// The largest on the GPU with its holders, and tensors with theirs. The rest take one line.
void write_peaks(Page& page, const Report& report, const RenderOptions& options) {
  std::vector<const Peak*> peaks;
  for (const Peak& peak : report.peaks) {
    // A library's memory is in the peak of what it is made of.
    const bool counted_elsewhere = row_of(peak.resource).bookkeeping || peak.resource == Resource::library_memory;
    if (options.notes || !counted_elsewhere) peaks.push_back(&peak);
  }
  std::ranges::stable_sort(peaks, std::greater<>(), [](const Peak* peak) {
    return std::tuple(occupies_gpu(peak->resource), peak->usage.bytes, peak->usage.count);
  });
  std::vector<std::string> lesser;
  for (const Peak* peak : peaks) {
    const std::string amount = brief_amount(peak->resource, peak->usage);
    if (peak != peaks.front() && !is_pools_content(*peak) && !options.notes) {
      lesser.push_back(amount);
      continue;
    }
    const std::string where =
        report.processes.size() > 1 ? " in " + format_process(report.processes.at(peak->process)) : "";
    page.line(Ink::note, "peak", ": " + amount + where + holders_of(*peak, options));
  }
  if (!lesser.empty()) page.line("      also " + format_list(lesser));
}

}  // namespace

void write_endings(Page& page, const Report& report, const RenderOptions& options) {
  std::map<std::pair<bool, std::string>, std::vector<ProcessIndex>> by_fate;
  for (ProcessIndex index = 0; index < report.processes.size(); ++index) {
    const Process& process = report.processes[index];
    if (std::string fate = fate_of(process, options); !fate.empty())
      by_fate[{!process.first_to_fail, std::move(fate)}].push_back(index);
  }
  size_t shown = 0;
  for (const auto& [fate, processes] : by_fate) {
    if (shown++ == kMostEndings && !options.notes)
      return write_note(page, "others ended in other ways (--notes lists them)");
    write_fate(page, report.processes[processes.front()], format_processes(processes, report) + ": " + fate.second);
  }
  write_survivors(page, report);
  const auto failed = std::ranges::find_if(report.runs, [](const Run& run) { return run.ending.failed(); });
  const bool told = failed == report.runs.end() || std::ranges::any_of(report.processes, [&](const Process& process) {
                      return process.ending.exit_status == failed->ending.exit_status &&
                             process.ending.signal == failed->ending.signal;
                    });
  if (!told) write_note(page, format_command(failed->command) + " " + format_ending(failed->ending));
}

void write_memory(Page& page, const Report& report, const RenderOptions& options) {
  write_peaks(page, report, options);
  for (const Pool& pool : options.notes ? report.pools : std::vector<Pool>()) {
    const PoolKindRow& row = row_of(pool.kind);
    page.line(Ink::note, "pool",
              fmt::format(": {} reserved up to {} and used up to {}; {} trims it", row.title,
                          format_bytes(pool.peak.reserved), format_bytes(pool.peak.used), row.trim));
  }
}

}  // namespace gpuleak::report
