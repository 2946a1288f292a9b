#include "report/analyse/combine.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "report/analyse/findings.h"
#include "report/analyse/memory_summary.h"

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

void renumber(Finding& finding, ProcessIndex shift) {
  for (Share& share : finding.shares) share.process += shift;
  for (Path& path : finding.paths) {
    for (Share& share : path.shares) share.process += shift;
  }
  if (!finding.importers) return;
  for (ProcessIndex& process : finding.importers->processes) process += shift;
}

void combine_findings(std::vector<Finding>& total, std::vector<Finding> more, ProcessIndex shift, const std::vector<Process>& processes) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < total.size(); ++i) positions.emplace(total[i].id, i);
  for (Finding& finding : more) {
    renumber(finding, shift);
    const auto known = positions.find(finding.id);
    if (known == positions.end()) {
      total.push_back(std::move(finding));
      continue;
    }
    Finding& same = total[known->second];
    if (finding.severity < same.severity) std::swap(same, finding);
    std::vector<Path> paths = paths_of(same);
    append(paths, paths_of(finding));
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
  keep_larger(known->driver_bytes, std::move(more.driver_bytes));
  add(known->tracked_bytes, std::move(more.tracked_bytes));
  compare_with_driver(*known);
}

}  // namespace

void combine(Report& total, Report more) {
  const auto shift = static_cast<ProcessIndex>(total.processes.size());
  append(total.processes, std::move(more.processes));
  append(total.problems, std::move(more.problems));
  append(total.runs, std::move(more.runs));
  append(total.suppressions, std::move(more.suppressions));
  append(total.sites, std::move(more.sites));
  append_new(total.remarks, std::move(more.remarks));
  combine_findings(total.findings, std::move(more.findings), shift, total.processes);
  combine_findings(total.suppressed, std::move(more.suppressed), shift, total.processes);
  combine_findings(total.kept, std::move(more.kept), shift, total.processes);
  for (Peak& peak : more.peaks) {
    peak.process += shift;
    combine_peak(total.peaks, std::move(peak));
  }
  for (Gpu& gpu : more.gpus) combine_gpu(total.gpus, std::move(gpu));
}

}  // namespace gpuleak::report
