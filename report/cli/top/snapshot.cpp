#include "report/cli/top/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/format/text_tools.h"
#include "report/model/phrases.h"
#include "report/model/site_totals.h"
#include "report/model/wording.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

uint64_t latest(const report::Timeline& timeline) { return timeline.values.empty() ? 0 : timeline.values.back(); }

std::string time_left(const report::Growth& growth) {
  if (!growth.seconds_until_full) return {};
  return "; the GPU is full in " + report::format_duration(*growth.seconds_until_full);
}

std::vector<std::string> site_details(const report::SiteTotal& site, const std::string& root) {
  const report::Trace& trace = *site.trace;
  const report::Frame* frame = trace.site_frame();
  std::vector<std::string> details;
  details.push_back(frame != nullptr ? fmt::format("{} at {}", trace.call, report::format_frame(*frame, root))
                                     : fmt::format("{} by {}", trace.call, trace.owner));
  if (frame != nullptr && !frame->source.empty())
    details.push_back(fmt::format("{:>6} | {}", frame->line, report::trim(frame->source)));
  for (size_t i = trace.site ? *trace.site + 1 : 0; i < trace.frames.size(); ++i) {
    const report::Role role = trace.frames[i].role;
    if (role == report::Role::application || role == report::Role::package || frame == nullptr) {
      details.push_back("  called from " + report::format_frame(trace.frames[i], root));
    }
  }
  return details;
}

Row site_row(const report::SiteTotal& site, const std::string& root) {
  Row row;
  row.key = site.key;
  row.held = site.at_end;
  row.rate = {recent_slope(site.bytes), recent_slope(site.count)};
  row.growing = site.growth != nullptr;
  const bool has_bytes = site.at_peak.bytes + site.at_end.bytes > 0;
  row.trend = has_bytes ? site.bytes.values : site.count.values;
  if (!row.trend.empty()) row.trend.back() = has_bytes ? row.held.bytes : row.held.count;
  row.kind = name_of(site.resource);
  row.label = report::site_label(site, root);
  row.short_label = report::site_label(site, root, 0);
  row.details = site_details(site, root);
  return row;
}

Row process_row(const report::Process& process, bool growing, const std::string& root) {
  Row row;
  row.key = fmt::format("{} {} {}", process.host, process.pid, process.start);
  row.held.bytes = latest(process.gpu_bytes);
  row.rate.bytes = recent_slope(process.gpu_bytes);
  row.growing = growing;
  row.trend = process.gpu_bytes.values;
  row.kind = name_of(process.state);
  row.label = fmt::format("{} on {}", report::format_process(process), process.host);
  row.details = {
      fmt::format("pid {}: {}", process.pid, report::format_command(process.command)),
      fmt::format("{} of pinned memory; {} since its first CUDA call",
                  report::format_bytes(latest(process.pinned_bytes)), report::format_duration(process.seconds))};
  for (const report::CallUnderWay& call : process.under_way) {
    const std::string place = call.site ? " at " + report::format_frame(*call.site, root) : "";
    row.details.push_back(fmt::format("thread {} is in {}{}", call.thread, call.call, place));
  }
  return row;
}

std::vector<Row> process_rows(const report::Report& report, const std::string& root) {
  std::set<report::ProcessIndex> growing;
  for (const report::Finding& finding : report.findings) {
    if (finding.kind != Kind::growth) continue;
    for (const report::Share& share : finding.shares) growing.insert(share.process);
  }
  std::vector<Row> rows;
  for (report::ProcessIndex i = 0; i < report.processes.size(); ++i) {
    rows.push_back(process_row(report.processes[i], growing.contains(i), root));
  }
  return rows;
}

// Timelines end up to a step apart, so the last value of their sum can lack a process.
uint64_t tracked_now(const report::Gpu& gpu, const report::Report& report) {
  const std::vector<uint64_t>& sums = gpu.tracked_bytes.values;
  if (gpu.processes < 2 || sums.size() < 2) return latest(gpu.tracked_bytes);
  uint64_t total = 0;
  for (const report::Process& process : report.processes) {
    if (std::ranges::find(process.gpus, gpu.uuid) == process.gpus.end()) continue;
    if (process.gpus.size() > 1) return std::max(sums.back(), sums[sums.size() - 2]);
    total += latest(process.gpu_bytes);
  }
  return total;
}

std::vector<GpuLoad> gpu_loads(const report::Report& report) {
  constexpr size_t kUuidShown = 12;
  std::vector<GpuLoad> loads;
  loads.reserve(report.gpus.size());
  for (const report::Gpu& gpu : report.gpus) {
    loads.push_back({gpu.uuid.substr(0, kUuidShown), gpu.total_bytes, latest(gpu.driver_bytes),
                     tracked_now(gpu, report), gpu.unexplained_bytes_per_second > 0});
  }
  std::ranges::stable_sort(loads, std::greater(), &GpuLoad::used);
  return loads;
}

// A launcher's other ranks may not have started yet, or may have ended.
bool hides_a_process(const report::Problem& problem) {
  return problem.cause != report::Cause::missing_rank && problem.cause != report::Cause::no_cuda;
}

std::vector<Alert> alerts(const report::Report& report) {
  std::vector<Alert> list;
  for (const report::Problem& problem : report.problems) {
    if (hides_a_process(problem)) list.push_back({Severity::error, problem.message});
  }
  for (const report::Finding& finding : report.findings) {
    if (finding.severity == Severity::note) continue;
    std::string text = fmt::format("{}[{}]", name_of(finding.severity), name_of(finding.kind));
    if (finding.site) {
      const std::string place = report::format_place(*finding.site, {});
      text += " " + place.substr(place.rfind('/') + 1);
    }
    const bool grows = finding.kind == Kind::growth && finding.growth;
    text +=
        ": " + (grows ? report::format_rate(*finding.growth) + time_left(*finding.growth) : report::headline(finding));
    list.push_back({finding.severity, std::move(text)});
  }
  return list;
}

std::string summary(const report::Report& report, bool running) {
  if (report.processes.empty()) return "no process has used CUDA yet";
  const std::string processes = report::format_count(report.processes.size(), "process");
  if (!running) return processes + " ended; this is what was held at the end";
  const report::Process& oldest = *std::ranges::max_element(report.processes, {}, &report::Process::seconds);
  return fmt::format("{} running for {}: {}", processes, report::format_duration(oldest.seconds),
                     report::format_command(oldest.command));
}

}  // namespace

Snapshot take_snapshot(const report::Report& report, double seconds, Rates& rates, const std::string& source_root) {
  const bool running = std::ranges::count(report.processes, ProcessState::running, &report::Process::state) > 0;
  Snapshot snapshot;
  snapshot.summary = summary(report, running);
  snapshot.readable = !report.processes.empty() && std::ranges::none_of(report.problems, hides_a_process);
  if (running) snapshot.gpus = gpu_loads(report);
  snapshot.alerts = alerts(report);
  for (const report::SiteTotal& site : report::site_totals(report))
    snapshot.sites.push_back(site_row(site, source_root));
  snapshot.processes = process_rows(report, source_root);
  for (std::vector<Row>* rows : {&snapshot.sites, &snapshot.processes}) {
    for (Row& row : *rows) row.rate = running ? rates.update(row.key, seconds, row.held, row.rate) : Rate();
  }
  rates.keep_only(seconds);
  return snapshot;
}

}  // namespace gpuleak::cli
