#include "report/merge/gatherer.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "report/merge/combine.h"
#include "report/model/phrases.h"
#include "report/system/host.h"
#include "report/text/words.h"

namespace gpuleak::report {

void Gatherer::add(Evidence evidence, bool in_folder) {
  for (Problem& problem : evidence.problems) merger_.add_problem(problem.cause, std::move(problem.message));
  unreadable_ |= !evidence.problems.empty();
  if (auto* recorded = std::get_if<Recorded>(&evidence.content)) add_process(*recorded, evidence.file);
  if (auto* marker = std::get_if<record::Identity>(&evidence.content); marker != nullptr && admit(*marker))
    merger_.add_presence(*marker);
  if (auto* run = std::get_if<RunFile>(&evidence.content); run != nullptr && selection_.includes(run->child.run_id)) {
    // Later on, a survivor that has ended has left its records. The run's own wrapper listed the folder too early.
    if (selection_.run_id.empty())
      std::erase_if(run->survivors, [](const auto& one) { return liveness_of(one, false) == Liveness::gone; });
    runs_.emplace(std::pair(run->child.host, run->child.pid), std::move(*run));
  }
  if (auto* saved = std::get_if<Report>(&evidence.content))
    (in_folder ? saved_in_folders_ : saved_).push_back(std::move(*saved));
}

void Gatherer::add_problem(Problem problem) { merger_.add_problem(problem.cause, std::move(problem.message)); }

Report Gatherer::finish(bool attribution_changed) {
  add_runs();
  Report total = merger_.finish();
  sort_processes(total);
  if (elsewhere_ > 0) {
    total.remarks.push_back(
        fmt::format("{} on other hosts had not exited; whether killed or still running cannot be told from here",
                    format_count(elsewhere_, "process")));
  }
  // A report that was saved beside the records says the same as they do.
  if (loaded_runs_.empty()) std::ranges::move(saved_in_folders_, std::back_inserter(saved_));
  for (Report& saved : saved_) combine(total, std::move(saved));
  if (attribution_changed && !saved_.empty())
    total.remarks.emplace_back(
        "--own, --wrapper and --libraries do not change a saved report; name the run's folder instead");
  return total;
}

bool Gatherer::admit(const record::Identity& identity) {
  if (!selection_.includes(identity.run_id)) return false;
  loaded_runs_.insert(identity.run_id);
  return true;
}

void Gatherer::add_process(Recorded& recorded, const std::string& file) {
  record::Process& process = recorded.process;
  if (!admit(process.identity)) return;
  const Fate fate = settle(recorded, run_of(process.identity));
  if (process.state == ProcessState::running) running_.emplace(process.identity.host, process.identity.pid);
  if (fate.elsewhere) ++elsewhere_;
  if (selection_.running_only && process.state != ProcessState::running) return merger_.add_presence(process.identity);
  if (!process.complete) {
    const std::string& cause = process.incomplete_cause;
    merger_.add_problem(
        Cause::incomplete_record,
        fmt::format("{}: the record is incomplete: {}", file,
                    cause.empty() ? "it was written before the process ended, and its ledger is missing" : cause));
  }
  merger_.add(process, fate);
}

const RunFile* Gatherer::run_of(const record::Identity& identity) const {
  const auto [first, last] = runs_.equal_range({identity.host, identity.pid});
  const auto found = std::find_if(first, last, [&](const auto& run) {
    // In a PID namespace of its own, another process can have the child's pid.
    const record::Identity& child = run.second.child;
    return child.run_id == identity.run_id && (child.start_ticks == 0 || child.start_ticks == identity.start_ticks);
  });
  return found != last ? &found->second : nullptr;
}

std::vector<std::string> Gatherer::survivors_of(const RunFile& run) const {
  std::vector<std::string> names;
  for (const record::Identity& survivor : run.survivors) {
    if (running_.contains({survivor.host, survivor.pid})) continue;
    Process process;
    process.pid = survivor.pid;
    process.command = survivor.command;
    names.push_back(format_process(process));
  }
  return names;
}

void Gatherer::add_runs() {
  std::set<std::string> complained;
  for (auto& [key, run] : runs_) {
    const record::Identity& child = run.child;
    const Selection own{child.run_id, {}, true};
    const bool loaded = loaded_runs_.contains(child.run_id) ||
                        std::ranges::any_of(loaded_runs_, [&](const std::string& id) { return own.includes(id); });
    for (std::string& loss : run.losses) merger_.add_problem(Cause::no_report, std::move(loss));
    if (!loaded && !unreadable_ && run.losses.empty() && complained.insert(child.run_id).second) {
      merger_.add_problem(Cause::not_loaded, fmt::format("the preload never loaded into {}; it cannot enter a static "
                                                         "or set-user-ID program, or one for another architecture",
                                                         format_command(child.command)));
    }
    merger_.add_run({child.command, child.rank, run.ending, survivors_of(run)});
  }
}

}  // namespace gpuleak::report
