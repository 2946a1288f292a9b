// Prometheus's text form: the state at the end of the report, as gauges.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "report/model/phrases.h"
#include "report/model/site_totals.h"
#include "report/output/common/messages.h"
#include "report/text/utf8.h"

namespace gpuleak::report {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char character : terminal_safe(value)) {
    if (character == '\\' || character == '"') text += '\\';
    text += character;
  }
  return text + '"';
}

using Labels = std::vector<std::string>;

// A series may stand only once, so those with equal labels are added up.
struct Gauge {
  std::string_view name;
  std::string_view help;
  std::map<std::string, double> series{};

  void add(const Labels& labels, auto value) {
    series[labels.empty() ? "" : fmt::format("{{{}}}", fmt::join(labels, ","))] += static_cast<double>(value);
  }
  void add_latest(const Labels& labels, const Timeline& timeline) {
    if (!timeline.values.empty()) add(labels, timeline.values.back());
  }
};

void write_gauges(std::initializer_list<const Gauge*> gauges, std::ostream& out) {
  for (const Gauge* gauge : gauges) {
    if (gauge->series.empty()) continue;
    out << fmt::format("# HELP gpuleak_{0} {1}\n# TYPE gpuleak_{0} gauge\n", gauge->name, gauge->help);
    for (const auto& [labels, value] : gauge->series)
      out << fmt::format("gpuleak_{}{} {}\n", gauge->name, labels, value);
  }
}

Labels line_labels(const Frame* site, std::string_view owner, Resource resource, const RenderOptions& options) {
  return {label("site", site != nullptr ? format_place(*site, options.source_root) : ""), label("owner", owner),
          label("resource", name_of(resource))};
}

void write_verdict_metrics(const Report& report, std::ostream& out) {
  Gauge complete{"evidence_complete", "0 if evidence is missing, so that the other metrics prove nothing."};
  complete.add({}, report.complete());
  Gauge findings{"findings", "How many findings there are."};
  for (const Severity severity : all_values<Severity>())
    findings.add({label("severity", name_of(severity))},
                 std::ranges::count(report.findings, severity, &Finding::severity));
  Gauge unchecked{"unchecked_pool_bytes", "The most that lay in a pool that could not be seen into."};
  for (const UncheckedPool& pool : report.unchecked) unchecked.add({label("library", pool.library)}, pool.bytes);
  write_gauges({&complete, &findings, &unchecked}, out);
}

void write_finding_metrics(const Report& report, const RenderOptions& options, std::ostream& out) {
  Gauge bytes{"finding_bytes", "The size of a finding."};
  Gauge count{"finding_occurrences", "How many resources or calls a finding is about."};
  Gauge rate{"growth_bytes_per_second", "How fast a finding grew."};
  Gauge until_full{"until_full_seconds", "When the GPU will be full at that rate."};
  for (const Finding* finding : shown_findings(report, options)) {
    Labels labels = line_labels(finding->site ? &*finding->site : nullptr, finding->owner, finding->resource, options);
    labels.insert(labels.end(), {label("kind", name_of(finding->kind)), label("severity", name_of(finding->severity)),
                                 label("id", finding->id)});
    bytes.add(labels, finding->usage.bytes);
    count.add(labels, finding->usage.count);
    if (!finding->growth) continue;
    rate.add(labels, finding->growth->bytes_per_second);
    if (finding->growth->seconds_until_full) until_full.add(labels, *finding->growth->seconds_until_full);
  }
  write_gauges({&bytes, &count, &rate, &until_full}, out);
}

void write_site_metrics(const Report& report, const RenderOptions& options, std::ostream& out) {
  // Each series costs the server memory for as long as it keeps its history.
  constexpr size_t kMostOfEachResource = 20;
  std::vector<SiteTotal> sites = site_totals(report);
  std::ranges::stable_sort(sites, larger, &SiteTotal::at_end);
  Gauge bytes{"site_bytes", "What a line holds, over all processes."};
  Gauge count{"site_resources", "How many resources a line holds, over all processes."};
  std::map<Resource, size_t> listed;
  for (const SiteTotal& site : sites) {
    if (site.at_end.count == 0 || ++listed[site.resource] > kMostOfEachResource) continue;
    const Labels labels = line_labels(site.trace->site_frame(), site.owner, site.resource, options);
    if (site.at_end.bytes != 0) bytes.add(labels, site.at_end.bytes);
    count.add(labels, site.at_end.count);
  }
  write_gauges({&bytes, &count}, out);
}

void write_process_metrics(const Report& report, std::ostream& out) {
  Gauge running{"process_running", "1 while the process runs."};
  Gauge bytes{"process_memory_bytes", "A process's memory: on the GPU, pinned, or resident on the host."};
  for (const Process& process : report.processes) {
    Labels labels{label("host", process.host), label("pid", fmt::to_string(process.pid))};
    if (process.rank) labels.push_back(label("rank", fmt::to_string(*process.rank)));
    running.add(labels, process.end() == End::running);
    labels.emplace_back();
    for (const auto& [memory, timeline] :
         {std::pair("gpu", &process.gpu_bytes), std::pair("pinned", &process.pinned_bytes),
          std::pair("resident", &process.resident_bytes)}) {
      labels.back() = label("memory", memory);
      bytes.add_latest(labels, *timeline);
    }
  }
  write_gauges({&running, &bytes}, out);
}

void write_memory_metrics(const Report& report, std::ostream& out) {
  Gauge reserved{"pool_reserved_bytes", "What a pool has taken from CUDA."};
  Gauge in_use{"pool_used_bytes", "What a pool has handed out."};
  for (const Pool& pool : report.pools) {
    reserved.add_latest({label("pool", name_of(pool.kind))}, pool.reserved);
    in_use.add_latest({label("pool", name_of(pool.kind))}, pool.used);
  }
  Gauge total{"gpu_total_bytes", "The size of a GPU's memory."};
  Gauge used{"gpu_used_bytes", "The driver's figure for a whole GPU, other programs included."};
  for (const Gpu& gpu : report.gpus) {
    total.add({label("gpu", gpu.uuid)}, gpu.total_bytes);
    used.add_latest({label("gpu", gpu.uuid)}, gpu.driver_bytes);
  }
  write_gauges({&reserved, &in_use, &total, &used}, out);
}

}  // namespace

void render_prometheus(const Report& report, const RenderOptions& options, std::ostream& out) {
  write_verdict_metrics(report, out);
  write_finding_metrics(report, options, out);
  write_site_metrics(report, options, out);
  write_process_metrics(report, out);
  write_memory_metrics(report, out);
}

}  // namespace gpuleak::report
