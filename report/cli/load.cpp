#include "report/cli/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <thread>
#include <utility>

#include "report/analyse/combine.h"
#include "report/analyse/gate.h"
#include "report/analyse/merger.h"
#include "report/cli/evidence.h"
#include "report/cli/files.h"
#include "report/cli/host.h"
#include "report/cli/progress.h"
#include "report/render/words.h"
#include "report/symbolise/file_symbols.h"

namespace gpuleak::cli {
namespace {

using report::Cause;
using report::Report;

// Takes the files of one call of `load`, run files first.
class Gatherer {
 public:
  Gatherer(report::Symbols& symbols, const report::KnownLibraries& libraries, const Selection& selection)
      : merger_(symbols, libraries), selection_(selection) {}

  void add(Evidence evidence, bool in_folder) {
    for (report::Problem& problem : evidence.problems) merger_.add_problem(problem.cause, std::move(problem.message));
    unreadable_ |= !evidence.problems.empty();
    if (auto* recorded = std::get_if<Recorded>(&evidence.content)) add_process(*recorded, evidence.file);
    if (auto* marker = std::get_if<record::Identity>(&evidence.content); marker != nullptr && admit(*marker))
      merger_.add_presence(*marker);
    if (auto* run = std::get_if<RunFile>(&evidence.content); run != nullptr && selection_.includes(run->child.run_id)) {
      runs_.emplace(std::pair(run->child.host, run->child.pid), std::move(*run));
    }
    if (auto* saved = std::get_if<Report>(&evidence.content))
      (in_folder ? saved_in_folders_ : saved_).push_back(std::move(*saved));
  }

  void add_problem(report::Problem problem) { merger_.add_problem(problem.cause, std::move(problem.message)); }

  Report finish(bool attribution_changed) {
    add_runs();
    Report total = merger_.finish();
    sort_processes(total);
    if (elsewhere_ > 0) {
      total.remarks.push_back(
          fmt::format("{} on other hosts had not exited; whether killed or still running cannot be told from here",
                      report::format_count(elsewhere_, "process")));
    }
    // A report that was saved beside the records says the same as they do.
    if (loaded_runs_.empty()) std::ranges::move(saved_in_folders_, std::back_inserter(saved_));
    for (Report& saved : saved_) combine(total, std::move(saved));
    if (attribution_changed && !saved_.empty())
      total.remarks.emplace_back("--own and --libraries do not change a saved report; name the run's folder instead");
    return total;
  }

 private:
  bool admit(const record::Identity& identity) {
    if (!selection_.includes(identity.run_id)) return false;
    loaded_runs_.insert(identity.run_id);
    return true;
  }

  void add_process(Recorded& recorded, const std::string& file) {
    record::Process& process = recorded.process;
    if (!admit(process.identity)) return;
    const report::Fate fate = settle(process, recorded.from_ledger && process.complete);
    if (selection_.running_only && process.state != ProcessState::running)
      return merger_.add_presence(process.identity);
    if (!process.complete) {
      const std::string& cause = process.incomplete_cause;
      merger_.add_problem(
          Cause::incomplete_record,
          fmt::format("{}: the record is incomplete: {}", file,
                      cause.empty() ? "it was written before the process ended, and its ledger is missing" : cause));
    }
    merger_.add(process, fate);
  }

  const RunFile* run_of(const record::Identity& identity) const {
    const auto [first, last] = runs_.equal_range({identity.host, identity.pid});
    const auto found =
        std::find_if(first, last, [&](const auto& run) { return run.second.child.run_id == identity.run_id; });
    return found != last ? &found->second : nullptr;
  }

  // A killed process leaves a record that says `running`.
  report::Fate settle(record::Process& process, bool maps_ledger) {
    if (process.state != ProcessState::running) return {.surely_ended = true};
    process.state = ProcessState::terminated;
    if (const RunFile* run = run_of(process.identity)) {
      if (!run->ending.signal) return {.replaced = true};
      process.signal = run->ending.signal;
      return {.last_seen = std::exchange(process.end_time, std::max(process.end_time, run->end_time)),
              .surely_ended = true};
    }
    const Liveness liveness = liveness_of(process.identity, maps_ledger);
    if (liveness == Liveness::running) {
      process.state = ProcessState::running;
      process.end_time = std::max(process.end_time, monotonic_now());
    }
    if (liveness == Liveness::elsewhere) ++elsewhere_;
    return {.replaced = liveness == Liveness::replaced};
  }

  void add_runs() {
    std::set<std::string> complained;
    for (auto& [key, run] : runs_) {
      const record::Identity& child = run.child;
      const Selection own{child.run_id, {}, true};
      const bool loaded = loaded_runs_.contains(child.run_id) ||
                          std::ranges::any_of(loaded_runs_, [&](const std::string& id) { return own.includes(id); });
      if (!loaded && !unreadable_ && complained.insert(child.run_id).second) {
        merger_.add_problem(Cause::not_loaded, fmt::format("the preload never loaded into {}; it cannot enter a static "
                                                           "or set-user-ID program, or one for another architecture",
                                                           report::format_command(child.command)));
      }
      merger_.add_run({child.command, child.rank, run.ending});
    }
  }

  report::Merger merger_;
  const Selection& selection_;
  std::multimap<std::pair<std::string, uint32_t>, RunFile> runs_;  // by the child's host and pid
  std::set<std::string> loaded_runs_;
  std::vector<Report> saved_;
  std::vector<Report> saved_in_folders_;
  size_t elsewhere_ = 0;
  bool unreadable_ = false;
};

// Parsing costs several times more than merging, so a few files are read ahead on other threads.
void gather(const std::vector<Entry>& entries, Gatherer& gatherer, Progress& progress) {
  const size_t window = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
  std::deque<std::future<Evidence>> ahead;
  auto next = entries.begin();
  for (const Entry& entry : entries) {
    while (next != entries.end() && ahead.size() < window)
      ahead.push_back(std::async(read_evidence, std::cref(*next++)));
    gatherer.add(ahead.front().get(), entry.in_folder);
    ahead.pop_front();
    progress.advance();
  }
}

}  // namespace

Loader::Loader(AnalysisOptions options)
    : options_(std::move(options)), symbols_(report::open_file_symbols(options_.debug_folders)) {
  for (const std::string& file : options_.library_files) libraries_.extend(read_file(file, kLargestSmallFile), file);
  for (const std::string& pattern : options_.own) {
    if (report::trim(pattern).empty())
      throw InputError("--own needs the name of a library or module, such as --own NCCL");
    libraries_.own(report::trim(pattern));
  }
  for (const std::string& file : options_.suppression_files) {
    std::ranges::move(report::parse_suppressions(read_file(file, kLargestSmallFile), file),
                      std::back_inserter(suppressions_));
  }
}

Report Loader::load(const std::vector<std::filesystem::path>& paths, const Selection& selection) {
  Listing listing = list_evidence(paths, selection);
  Gatherer gatherer(*symbols_, libraries_, selection);
  for (report::Problem& problem : listing.problems) gatherer.add_problem(std::move(problem));
  Progress progress(listing.runs.size() + listing.others.size(), options_.progress);
  for (const std::vector<Entry>* entries : {&listing.runs, &listing.others}) gather(*entries, gatherer, progress);
  Report result = gatherer.finish(!options_.own.empty() || !options_.library_files.empty());
  suppress(result, suppressions_);
  require_cuda(result, options_.allow_no_cuda);
  return result;
}

}  // namespace gpuleak::cli
