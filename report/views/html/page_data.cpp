#include "report/views/html/page_data.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "report/analyse/rule_text.h"
#include "report/render/finding_text.h"
#include "report/render/words.h"
#include "report/views/site_totals.h"

namespace gpuleak::views {
namespace {

using nlohmann::json;
using report::terminal_safe;

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

json describe(const report::Usage& usage) { return {{"count", usage.count}, {"bytes", usage.bytes}}; }

json describe(const report::Timeline& timeline) {
  if (std::ranges::all_of(timeline.values, [](uint64_t value) { return value == 0; })) return nullptr;
  return {{"start", timeline.start}, {"interval", timeline.interval}, {"values", timeline.values}};
}

json describe(const report::Gpu& gpu) {
  return {{"uuid", terminal_safe(gpu.uuid)},
          {"name", terminal_safe(gpu.name)},
          {"total", gpu.total_bytes},
          {"driver", describe(gpu.driver_bytes)},
          {"tracked", describe(gpu.tracked_bytes)},
          {"driverPeak", gpu.driver_peak},
          {"unexplained", gpu.unexplained()},
          {"unexplainedRate", gpu.unexplained_bytes_per_second}};
}

std::string ending_of(const report::Process& process) {
  if (process.replaced) return "replaced by exec";
  const std::string ending = report::format_ending(process.ending);
  return ending.empty() ? std::string(name_of(process.state)) : ending;
}

json describe(const report::Process& process) {
  return {{"label", terminal_safe(report::format_process(process))},
          {"rank", process.rank ? json(*process.rank) : json()},
          {"host", terminal_safe(process.host)},
          {"pid", process.pid},
          {"command", terminal_safe(report::format_command(process.command))},
          {"ending", ending_of(process)},
          {"failed", process.ending.failed() || (process.state == ProcessState::terminated && !process.replaced)},
          {"firstToFail", process.first_to_fail},
          {"start", process.start},
          {"seconds", process.seconds},
          {"gpu", describe(process.gpu_bytes)},
          {"pinned", describe(process.pinned_bytes)}};
}

// Only a whole run that ended well, with nothing to see, looks clean.
std::string_view tone_of(const report::Report& report) {
  const auto has = [&](report::Severity severity) {
    return std::ranges::any_of(report.findings, [&](const auto& finding) { return finding.severity == severity; });
  };
  const auto unfinished = [](const report::Process& process) {
    return process.state != ProcessState::exited || process.ending.failed();
  };
  if (has(report::Severity::error)) return "error";
  if (has(report::Severity::warning) || !report.complete()) return "warning";
  const bool run_failed = std::ranges::any_of(report.runs, [](const report::Run& run) { return run.ending.failed(); });
  return run_failed || report.processes.empty() || std::ranges::any_of(report.processes, unfinished) ? "note" : "clean";
}

std::string command_of(const report::Report& report) {
  if (!report.runs.empty()) return report::format_command(report.runs.front().command);
  return report.processes.empty() ? "" : report::format_command(report.processes.front().command);
}

template <class Items, class Describe>
json list_of(const Items& items, Describe describe_one) {
  json list = json::array();
  for (const auto& item : items) list.push_back(describe_one(item));
  return list;
}

class PageData {
 public:
  PageData(const report::Report& report, report::RenderOptions options)
      : report_(report), options_(std::move(options)) {
    options_.colour = false;
  }

  json build() {
    const auto plainly = [](const auto& item) { return describe(item); };
    json data = {
        {"version", GPULEAK_VERSION},
        {"tone", tone_of(report_)},
        {"command", terminal_safe(command_of(report_))},
        {"problems", list_of(report_.problems, [](const auto& problem) { return terminal_safe(problem.message); })},
        {"remarks", list_of(report_.remarks, terminal_safe)},
        {"resources", resources()},
        {"processes", list_of(report_.processes, plainly)},
        {"gpus", list_of(report_.gpus, plainly)},
        {"peaks", list_of(report_.peaks, [&](const auto& item) { return peak(item); })},
        {"sites", list_of(site_totals(report_), [&](const auto& item) { return site(item); })},
        {"holdings", holdings()},
        {"findings", findings()}};
    data["frames"] = std::move(frames_);
    data["traces"] = std::move(traces_);
    return data;
  }

 private:
  static json resources() {
    json all = json::object();
    for (size_t i = 0; i < kResourceKinds; ++i) {
      const auto resource = static_cast<Resource>(i);
      all[std::string(name_of(resource))] = {{"noun", report::resource_noun(resource)},
                                             {"onGpu", occupies_gpu(resource)}};
    }
    return all;
  }

  size_t frame_index(const report::Frame& frame) {
    json described = {{"name", terminal_safe(frame.function)},
                      {"place", terminal_safe(report::format_place(frame, options_.source_root))},
                      {"source", terminal_safe(report::trim(frame.source))},
                      {"role", name_of(frame.role)},
                      {"library", terminal_safe(frame.library)}};
    const auto [entry, added] = frame_indices_.try_emplace(dump(described), frames_.size());
    if (added) frames_.push_back(std::move(described));
    return entry->second;
  }

  size_t trace_index(const report::Trace& trace) {
    const auto [entry, added] = trace_indices_.try_emplace(&trace, traces_.size());
    if (added) {
      traces_.push_back({{"call", terminal_safe(trace.call)},
                         {"frames", list_of(trace.frames, [&](const auto& frame) { return frame_index(frame); })},
                         {"site", trace.site ? json(*trace.site) : json()},
                         {"truncated", trace.truncated}});
    }
    return entry->second;
  }

  json stacks(const report::Stacks& history) {
    json list = json::array();
    const auto add = [&](std::string_view label, const report::TraceRef& trace) {
      if (trace) list.push_back({{"label", label}, {"trace", trace_index(*trace)}});
    };
    add("Offending call", history.offending);
    add("Acquired", history.acquired);
    add("Released", history.released);
    add("Imported", history.imported);
    return list;
  }

  json finding(const report::Finding& finding, std::string_view group) {
    const auto path = [&](const report::Path& one) {
      return json{{"amount", report::format_amount(finding.resource, one.usage)}, {"stacks", stacks(one.stacks)}};
    };
    const std::vector<report::Path> only{{finding.severity, finding.usage, {}, finding.stacks}};
    return {{"id", terminal_safe(finding.id)},
            {"group", group},
            {"kind", name_of(finding.kind)},
            {"resource", name_of(finding.resource)},
            {"owner", terminal_safe(finding.owner)},
            {"headline", terminal_safe(report::headline(finding))},
            {"site", finding.site ? json(frame_index(*finding.site)) : json()},
            {"ranks", finding.ranks},
            {"suppressedBy", terminal_safe(finding.suppressed_by)},
            {"body", report::finding_body(finding, report_, options_)},
            {"paths", list_of(finding.paths.empty() ? only : finding.paths, path)}};
  }

  json findings() {
    json list = json::array();
    for (const report::Finding& one : report_.findings) list.push_back(finding(one, name_of(one.severity)));
    for (const report::Finding& one : report_.baselined) list.push_back(finding(one, "baselined"));
    for (const report::Finding& one : report_.suppressed) list.push_back(finding(one, "suppressed"));
    for (const report::Finding& one : report_.kept) list.push_back(finding(one, "kept"));
    for (const report::Finding& one : report_.fixed) list.push_back(finding(one, "fixed"));
    return list;
  }

  json peak(const report::Peak& peak) {
    const auto holder = [&](const report::Holder& one) {
      return json{{"owner", terminal_safe(one.owner)},
                  {"site", one.site ? json(frame_index(*one.site)) : json()},
                  {"usage", describe(one.usage)}};
    };
    return {{"resource", name_of(peak.resource)},
            {"usage", describe(peak.usage)},
            {"process", peak.process},
            {"holders", list_of(peak.holders, holder)}};
  }

  json site(const SiteTotal& total) const {
    return {{"label", terminal_safe(site_label(total, options_.source_root))},
            {"resource", name_of(total.resource)},
            {"growing", total.growth != nullptr},
            {"bytes", describe(total.bytes)},
            {"count", describe(total.count)}};
  }

  json holdings() {
    json list = json::array();
    for (const report::SiteUsage& usage : report_.sites) {
      if (!usage.trace) continue;
      list.push_back({{"resource", name_of(usage.resource)},
                      {"trace", trace_index(*usage.trace)},
                      {"peak", describe(usage.at_peak)},
                      {"end", describe(usage.at_end)}});
    }
    return list;
  }

  const report::Report& report_;
  report::RenderOptions options_;
  json frames_ = json::array();
  json traces_ = json::array();
  std::unordered_map<std::string, size_t> frame_indices_;
  std::unordered_map<const report::Trace*, size_t> trace_indices_;
};

}  // namespace

std::string page_data(const report::Report& report, const report::RenderOptions& options) {
  return dump(PageData(report, options).build());
}

}  // namespace gpuleak::views
