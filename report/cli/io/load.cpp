#include "report/cli/io/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "report/cli/io/progress.h"
#include "report/evidence/evidence.h"
#include "report/format/input_error.h"
#include "report/format/text_tools.h"
#include "report/merge/gatherer.h"
#include "report/policy/gate.h"
#include "report/policy/lost_leaks.h"
#include "report/symbolise/file_symbols.h"
#include "report/system/files.h"

namespace gpuleak::cli {
namespace {

// Parsing costs several times more than merging, so a few files are read ahead on other threads.
void gather(const std::vector<report::Entry>& entries, report::Gatherer& gatherer, Progress& progress) {
  const size_t window = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
  std::deque<std::future<report::Evidence>> ahead;
  // What another thread frees is of no use to this one.
  const std::launch policy = entries.size() == 1 ? std::launch::deferred : std::launch::async | std::launch::deferred;
  auto next = entries.begin();
  for (const report::Entry& entry : entries) {
    while (next != entries.end() && ahead.size() < window)
      ahead.push_back(std::async(policy, report::read_evidence, std::cref(*next++)));
    gatherer.add(ahead.front().get(), entry.in_folder);
    ahead.pop_front();
    progress.advance();
  }
}

}  // namespace

report::Activity reporting_on(const std::vector<std::filesystem::path>& paths) {
  const std::string first = paths.empty() ? "" : paths.front().string();
  return {"reporting on", paths.size() > 1 ? fmt::format("{} (with {} more)", first, paths.size() - 1) : first};
}

Loader::Loader(AnalysisOptions options)
    : options_(std::move(options)), symbols_(report::open_file_symbols(options_.debug_folders, options_.source_root)) {
  for (const std::string& file : options_.library_files) {
    const report::Activity activity("reading", file);
    libraries_.extend(report::read_text_file(file, report::kLargestSmallFile), file);
  }
  for (const std::string& pattern : options_.own) {
    if (report::trim(pattern).empty())
      throw InputError("--own needs the name of a library or module, such as --own NCCL");
    libraries_.own(report::trim(pattern));
  }
  for (const std::string& pattern : options_.wrappers) {
    const std::string_view name = report::trim(pattern);
    if (name.empty() || name == report::kNoWrapper || name.find_first_of("(<") != std::string_view::npos) {
      throw InputError(
          "--wrapper needs the name of a function without its parameters, such as --wrapper Pool::get, or --wrapper "
          "not:allocate_grid");
    }
    libraries_.name_wrapper(name);
  }
  for (const std::string& file : options_.suppression_files) {
    const report::Activity activity("reading", file);
    std::ranges::move(report::parse_suppressions(report::read_text_file(file, report::kLargestSmallFile), file),
                      std::back_inserter(suppressions_));
  }
}

report::Report Loader::load(const std::vector<std::filesystem::path>& paths, const report::Selection& selection) {
  report::Listing listing = report::list_evidence(paths, selection);
  report::Gatherer gatherer(*symbols_, libraries_, selection);
  for (report::Problem& problem : listing.problems) gatherer.add_problem(std::move(problem));
  Progress progress(listing.runs.size() + listing.others.size(), options_.progress);
  for (const std::vector<report::Entry>* entries : {&listing.runs, &listing.others})
    gather(*entries, gatherer, progress);
  report::Report result =
      gatherer.finish(!options_.own.empty() || !options_.wrappers.empty() || !options_.library_files.empty());
  suppress(result, suppressions_);
  if (options_.only_lost_leaks) allow_referenced(result);
  require_cuda(result, options_.allow_no_cuda);
  return result;
}

}  // namespace gpuleak::cli
