#include "report/merge/combine.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>

#include "report/merge/memory_summary.h"
#include "report/merge/pool_summary.h"
#include "report/model/findings.h"

namespace gpuleak::report {
namespace {

template <class T>
void append(std::vector<T>& total, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(total));
}

void append_new(std::vector<std::string>& total, std::vector<std::string> more) {
  for (std::string& text : more) {
    if (std::ranges::find(total, text) == total.end()) total.push_back(std::move(text));
  }
}

// `numbers` has the new index of each process.
void renumber(Report& report, const std::vector<ProcessIndex>& numbers) {
  const auto renumber_shares = [&](std::vector<Share>& shares) {
    for (Share& share : shares) share.process = numbers.at(share.process);
    std::ranges::sort(shares, {}, &Share::process);
  };
  for (std::vector<Finding>* list : {&report.findings, &report.suppressed, &report.kept, &report.baselined}) {
    for (Finding& finding : *list) {
      renumber_shares(finding.shares);
      for (Path& path : finding.paths) renumber_shares(path.shares);
      if (!finding.importers) continue;
      for (ProcessIndex& process : finding.importers->processes) process = numbers.at(process);
      std::ranges::sort(finding.importers->processes);
    }
  }
  for (Peak& peak : report.peaks) peak.process = numbers.at(peak.process);
}

std::vector<ProcessIndex> count_from(size_t first, size_t length) {
  std::vector<ProcessIndex> numbers(length);
  std::iota(numbers.begin(), numbers.end(), static_cast<ProcessIndex>(first));
  return numbers;
}

void combine_findings(std::vector<Finding>& total, std::vector<Finding> more, const std::vector<Process>& processes) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < total.size(); ++i) positions.emplace(total[i].id, i);
  for (Finding& finding : more) {
    const auto known = positions.find(finding.id);
    if (known == positions.end()) {
      total.push_back(std::move(finding));
      continue;
    }
    Finding& same = total[known->second];
    if (finding.severity < same.severity) std::swap(same, finding);
    std::vector<Path> paths = paths_of(same);
    append(paths, paths_of(finding));
    if (same.severity == finding.severity && same.reach != finding.reach) {
      same.reach = Reach::unknown;
      same.held_by.clear();
    }
    same.may_be_larger |= finding.may_be_larger;
    append(same.ranks, finding.ranks);
    append_new(same.gpus, finding.gpus);
    set_paths(same, std::move(paths), processes);
  }
  sort_findings(total);
}

void combine_peak(std::vector<Peak>& peaks, Peak more) {
  const auto known = std::ranges::find(peaks, more.resource, &Peak::resource);
  if (known == peaks.end()) {
    peaks.push_back(std::move(more));
  } else if (larger(more.usage, known->usage)) {
    *known = std::move(more);
  }
}

void combine_gpu(std::vector<Gpu>& gpus, Gpu more) {
  const auto known = std::ranges::find(gpus, more.uuid, &Gpu::uuid);
  if (known == gpus.end()) {
    gpus.push_back(std::move(more));
    return;
  }
  known->processes += more.processes;
  known->idle_in_pools += more.idle_in_pools;
  keep_larger(known->driver_bytes, std::move(more.driver_bytes));
  add(known->tracked_bytes, std::move(more.tracked_bytes));
  compare_with_driver(*known);
}

}  // namespace

void combine(Report& total, Report more) {
  renumber(more, count_from(total.processes.size(), more.processes.size()));
  append(total.processes, std::move(more.processes));
  append(total.problems, std::move(more.problems));
  append(total.runs, std::move(more.runs));
  append(total.suppressions, std::move(more.suppressions));
  append(total.sites, std::move(more.sites));
  append(total.tests, std::move(more.tests));
  std::ranges::sort(total.tests);
  total.tests.erase(std::unique(total.tests.begin(), total.tests.end()), total.tests.end());
  append_new(total.remarks, std::move(more.remarks));
  combine_findings(total.findings, std::move(more.findings), total.processes);
  combine_findings(total.suppressed, std::move(more.suppressed), total.processes);
  combine_findings(total.kept, std::move(more.kept), total.processes);
  combine_findings(total.baselined, std::move(more.baselined), total.processes);
  combine_findings(total.fixed, std::move(more.fixed), total.processes);
  if (total.baseline.empty()) total.baseline = std::move(more.baseline);
  for (Peak& peak : more.peaks) combine_peak(total.peaks, std::move(peak));
  for (Gpu& gpu : more.gpus) combine_gpu(total.gpus, std::move(gpu));
  for (Pool& pool : more.pools) add(total.pools, std::move(pool));
  for (UncheckedPool& pool : more.unchecked) add(total.unchecked, std::move(pool));
}

void sort_processes(Report& report) {
  std::vector<ProcessIndex> order = count_from(0, report.processes.size());
  std::ranges::stable_sort(order, {}, [&](ProcessIndex index) {
    return std::pair(report.processes[index].rank, report.processes[index].start);
  });
  std::vector<ProcessIndex> numbers(order.size());
  std::vector<Process> sorted;
  sorted.reserve(order.size());
  for (const ProcessIndex index : order) {
    numbers[index] = static_cast<ProcessIndex>(sorted.size());
    sorted.push_back(std::move(report.processes[index]));
  }
  report.processes = std::move(sorted);
  renumber(report, numbers);
}

}  // namespace gpuleak::report
