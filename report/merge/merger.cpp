#include "report/merge/merger.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "report/format/variables.h"
#include "report/model/phrases.h"
#include "report/rules/consequences.h"
#include "report/rules/rules.h"
#include "report/symbolise/names.h"
#include "report/system/memory.h"
#include "report/text/ranges.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

Process describe(const ProcessView& view) {
  const record::Process& record = view.record;
  Process process;
  process.host = record.identity.host;
  process.pid = record.identity.pid;
  process.rank = record.identity.rank;
  process.command = record.identity.command;
  process.directory = record.identity.directory;
  process.state = record.state;
  process.ending = {record.exit_status, record.signal};
  process.replaced = view.fate.replaced;
  process.death_test = record.death_test;
  process.start = record.start_unix_time / kNanosecondsPerMillisecond;
  process.seconds = to_seconds(duration_of(record));
  if (record.state == ProcessState::exited) return process;
  for (const record::CallUnderWay& call : record.under_way) {
    const Origin* origin = view.origin(call.stack);
    const Frame* site = origin != nullptr ? origin->trace->site_frame() : nullptr;
    process.under_way.push_back({call.thread,
                                 origin != nullptr ? origin->trace->call : std::string(without_abi_suffix(call.call)),
                                 site != nullptr ? std::optional(*site) : std::nullopt});
  }
  return process;
}

// When one rank fails, its launcher sends these to the rest.
bool failed_by_itself(const Process& process) {
  const int32_t signal = process.ending.signal.value_or(0);
  return !process.death_test && process.ending.failed() && signal != SIGTERM && signal != SIGKILL && signal != SIGINT &&
         signal != SIGHUP;
}

void mark_first_failure(std::vector<Process>& processes) {
  if (processes.size() < 2) return;
  std::vector<Process*> failed;
  std::vector<Process*> killed;
  for (Process& process : processes) {
    if (failed_by_itself(process)) failed.push_back(&process);
    if (process.end() == End::killed) killed.push_back(&process);
  }
  const auto end = [](const Process* process) { return static_cast<double>(process->start) / 1e3 + process->seconds; };
  if (!failed.empty()) {
    std::ranges::min(failed, {}, end)->first_to_fail = true;
  } else if (killed.size() == 1) {
    killed.front()->first_to_fail = true;
  }
}

// Owners, suppressions and baselines all go by the outer frames.
bool rests_on_shortened_stack(const record::Process& process) {
  const auto is_short = [&](std::optional<record::StackIndex> stack) {
    return stack && process.stacks.at(*stack).shortened;
  };
  const auto may_leak = [&](const record::Holding& one) {
    return is_short(one.stack) && !one.kept && !row_of(one.resource).one_per_process;
  };
  const auto is_at_fault = [&](const record::Incident& one) {
    return is_short(one.offending) || is_short(one.acquired);
  };
  return std::ranges::any_of(process.holdings, may_leak) || std::ranges::any_of(process.incidents, is_at_fault);
}

}  // namespace

void Merger::add(const record::Process& process, const Fate& fate) {
  const AllocationWatch watch;
  const ProcessView view(process, fate, static_cast<ProcessIndex>(report_.processes.size()), origins_);
  add_presence(process.identity);
  add_remarks(process);
  memory_.add(view, report_.processes.emplace_back(describe(view)));
  pools_.add(view);
  if (process.stack_limit != 0) add_stack_limit(process);

  Observations observations = apply_rules(view);
  if (std::string fault = untold_gpu_fault(view, observations); !fault.empty()) remarks_.insert(std::move(fault));
  if (!process.death_test) ipc_.add(view, observations);
  for (const record::Test& test : process.tests) tests_.insert(test.name);
  for (Observation& observation : observations) findings_.add(std::move(observation));
}

void Merger::add_presence(const record::Identity& identity) {
  if (!identity.rank) return;
  Job& job = jobs_[identity.job];
  job.expected = std::max(job.expected, identity.ranks.value_or(0));
  job.seen.insert(*identity.rank);
}

void Merger::add_remarks(const record::Process& process) {
  ipc_dropped_ += process.ipc_dropped;
  if (process.unwinder == "glibc" && !process.forked) {
    remarks_.insert(
        "libunwind was not found or is turned off, as under valgrind, so glibc's slower backtrace took the "
        "stacks; to have it, install libunwind8");
  }
  if (process.order_unchecked)
    remarks_.insert("the order of the GPU's work was not checked, since --no-order or GPULEAK_ORDER turned that off");
  if (process.kernel_arguments_unseen) {
    remarks_.insert(
        "kernels' arguments were not checked for freed memory, since the driver did not describe them; that needs one "
        "for CUDA 12.4 or newer");
  }
  if (!process.holder_search_failure.empty())
    remarks_.insert("some holders are not named, since the search among Python's objects failed with " +
                    process.holder_search_failure);
  if (!process.python_unsupported.empty()) {
    remarks_.insert(fmt::format("the frames of Python {} cannot be read, so only native frames are shown",
                                process.python_unsupported));
  }
}

void Merger::add_stack_limit(const record::Process& process) {
  const std::string fact = fmt::format("had more than {}, so later ones kept only their innermost frames",
                                       format_count(process.stack_limit, "distinct stack"));
  const std::string remedy = fmt::format("a higher {} keeps them whole", variable::kStacks.name);
  if (!rests_on_shortened_stack(process)) {
    remarks_.insert(fmt::format("a process {}; that can blur growth, and {}", fact, remedy));
    return;
  }
  add_problem(Cause::incomplete_record, fmt::format("{} {}, which may not tell whose a leak or fault is; {}",
                                                    format_process(report_.processes.back()), fact, remedy));
}

void Merger::find_missing_ranks() {
  // Under some launchers a job has another name on each node, or behind each wrapper script. Its parts add up.
  std::map<int32_t, std::set<int32_t>> partial;
  for (const auto& [name, job] : jobs_) {
    if (std::ssize(job.seen) < job.expected) partial[job.expected].insert(job.seen.begin(), job.seen.end());
  }
  for (auto& [expected, seen] : partial) {
    seen.erase(seen.upper_bound(expected), seen.end());
    seen.insert(expected);
    std::vector<NumberRange> missing;
    int64_t next = 0;
    for (const int64_t rank : seen) {
      if (rank > next) missing.push_back({next, rank - 1});
      next = rank + 1;
    }
    if (missing.empty()) continue;
    const bool single = missing.size() == 1 && missing[0].first == missing[0].last;
    add_problem(Cause::missing_rank, fmt::format("{} {} of {} left no report; check that LD_PRELOAD and GPULEAK_DIR "
                                                 "reach every rank (mpirun -x) and that all nodes share the folder",
                                                 single ? "rank" : "ranks", format_ranges(missing), expected));
  }
}

Report Merger::finish() {
  for (Observation& observation : ipc_.finish()) findings_.add(std::move(observation));
  findings_.finish(report_);
  memory_.finish(report_);
  pools_.finish(report_, remarks_);
  report_.tests.assign(tests_.begin(), tests_.end());
  mark_first_failure(report_.processes);
  find_missing_ranks();
  if (ipc_dropped_ > 0) {
    remarks_.insert(fmt::format(
        "the IPC history overflowed and {} exports or imports were dropped, so a freed-while-imported may be missed",
        ipc_dropped_));
  }
  report_.remarks.assign(origins_.troubles().begin(), origins_.troubles().end());
  report_.remarks.insert(report_.remarks.end(), remarks_.begin(), remarks_.end());
  return std::move(report_);
}

}  // namespace gpuleak::report
