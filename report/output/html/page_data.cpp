#include "report/output/html/page_data.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <unordered_map>

#include "report/format/text_tools.h"
#include "report/model/phrases.h"
#include "report/model/site_totals.h"
#include "report/model/wording.h"
#include "report/output/text/finding_text.h"
#include "report/output/text/summary_text.h"
#include "report/policy/outcome.h"
#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe(const Usage& usage) { return {{"count", usage.count}, {"bytes", usage.bytes}}; }

Json describe(const Timeline& timeline) {
  if (std::ranges::all_of(timeline.values, [](uint64_t value) { return value == 0; })) return nullptr;
  return {{"start", timeline.start}, {"interval", timeline.interval}, {"values", timeline.values}};
}

Json describe(const Pool& pool) {
  return {{"name", row_of(pool.kind).title},
          {"trim", row_of(pool.kind).trim},
          {"reserved", describe(pool.reserved)},
          {"used", describe(pool.used)}};
}

Json describe(const Gpu& gpu) {
  return {{"uuid", terminal_safe(gpu.uuid)},
          {"name", terminal_safe(gpu.name)},
          {"total", gpu.total_bytes},
          {"driver", describe(gpu.driver_bytes)},
          {"tracked", describe(gpu.tracked_bytes)},
          {"driverPeak", gpu.driver_peak},
          {"unexplained", gpu.unexplained()},
          {"unexplainedRate", gpu.unexplained_bytes_per_second}};
}

std::string ending_of(const Process& process) {
  if (process.replaced) return "replaced by exec";
  const std::string ending = format_ending(process.ending);
  return ending.empty() ? std::string(name_of(process.state)) : ending;
}

Json describe(const Process& process) {
  return {{"label", terminal_safe(format_process(process))},
          {"rank", process.rank ? Json(*process.rank) : Json()},
          {"host", terminal_safe(process.host)},
          {"pid", process.pid},
          {"command", terminal_safe(format_command(process.command))},
          {"ending", ending_of(process)},
          {"failed", (process.ending.failed() && !process.death_test) || process.end() == End::killed},
          {"firstToFail", process.first_to_fail},
          {"start", process.start},
          {"seconds", process.seconds},
          {"gpu", describe(process.gpu_bytes)},
          {"pinned", describe(process.pinned_bytes)},
          {"resident", describe(process.resident_bytes)}};
}

// Only a whole run that ended well, with nothing to see, looks clean.
std::string_view tone_of(const Report& report) {
  const auto has = [&](Severity severity) {
    return std::ranges::any_of(report.findings, [&](const auto& finding) { return finding.severity == severity; });
  };
  if (has(Severity::error)) return "error";
  if (has(Severity::warning) || !report.complete()) return "warning";
  const Outcome outcome = outcome_of(report);
  return outcome.all_succeeded() && !outcome.command_failed ? "clean" : "note";
}

std::string command_of(const Report& report) {
  if (!report.runs.empty()) return format_command(report.runs.front().command);
  return report.processes.empty() ? "" : format_command(report.processes.front().command);
}

template <class Items, class Describe>
Json list_of(const Items& items, Describe describe_one) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe_one(item));
  return list;
}

// The text report's lines about the notes that it does not list. The page has a button in place of --notes.
Json notes_summed_up(const Report& report, const RenderOptions& options) {
  Page page(false);
  if (!options.notes) summarise_notes(page, report, options);
  Json lines = Json::array();
  std::istringstream text(page.text());
  for (std::string line; std::getline(text, line);) {
    lines.push_back(line.substr(0, line.rfind(" (--notes ")));
  }
  return lines;
}

class PageData {
 public:
  PageData(const Report& report, RenderOptions options) : report_(report), options_(std::move(options)) {
    options_.colour = false;
  }

  Json build() {
    const auto plainly = [](const auto& item) { return describe(item); };
    Json data = {
        {"version", GPULEAK_VERSION},
        {"tone", tone_of(report_)},
        {"command", terminal_safe(command_of(report_))},
        {"problems", list_of(report_.problems, [](const auto& problem) { return terminal_safe(problem.message); })},
        {"remarks", list_of(report_.remarks, terminal_safe)},
        {"notes", notes_summed_up(report_, options_)},
        {"resources", resources()},
        {"processes", list_of(report_.processes, plainly)},
        {"gpus", list_of(report_.gpus, plainly)},
        {"pools", list_of(report_.pools, plainly)},
        {"peaks", list_of(report_.peaks, [&](const auto& item) { return peak(item); })},
        {"sites", list_of(site_totals(report_), [&](const auto& item) { return site(item); })},
        {"holdings", holdings()},
        {"findings", findings()}};
    data["frames"] = std::move(frames_);
    data["traces"] = std::move(traces_);
    return data;
  }

 private:
  static Json resources() {
    Json all = Json::object();
    for (const Resource resource : all_values<Resource>()) {
      all[std::string(name_of(resource))] = {{"noun", row_of(resource).noun}, {"onGpu", occupies_gpu(resource)}};
    }
    return all;
  }

  size_t frame_index(const Frame& frame) {
    Json described = {{"name", terminal_safe(frame.shown_name())},
                      {"place", terminal_safe(format_place(frame, options_.source_root))},
                      {"source", terminal_safe(trim(frame.source))},
                      {"role", name_of(frame.role)},
                      {"library", terminal_safe(frame.library)}};
    const auto [entry, added] = frame_indices_.try_emplace(dump(described), frames_.size());
    if (added) frames_.push_back(std::move(described));
    return entry->second;
  }

  size_t trace_index(const Trace& trace) {
    const auto [entry, added] = trace_indices_.try_emplace(&trace, traces_.size());
    if (added) {
      traces_.push_back({{"call", terminal_safe(trace.call)},
                         {"frames", list_of(trace.frames, [&](const auto& frame) { return frame_index(frame); })},
                         {"site", trace.site ? Json(*trace.site) : Json()},
                         {"truncated", trace.truncated}});
    }
    return entry->second;
  }

  Json stacks(const Stacks& history) {
    Json list = Json::array();
    const auto add = [&](std::string_view label, const TraceRef& trace) {
      if (trace) list.push_back({{"label", label}, {"trace", trace_index(*trace)}});
    };
    add("Offending call", history.offending);
    add("Acquired", history.acquired);
    add("Released", history.released);
    add("Imported", history.imported);
    return list;
  }

  Json finding(const Finding& finding, std::string_view group) {
    const auto path = [&](const Path& one) {
      return Json{{"amount", format_amount(finding.resource, one.usage)}, {"stacks", stacks(one.stacks)}};
    };
    const auto test = [&](const TestShare& one) {
      return Json{{"name", terminal_safe(one.name)},
                  {"parameter", terminal_safe(one.parameter)},
                  {"amount", format_amount(finding.resource, one.usage)}};
    };
    const std::vector<Path> only{{finding.severity, finding.usage, {}, finding.stacks}};
    return {{"id", terminal_safe(finding.id)},
            {"group", group},
            {"kind", name_of(finding.kind)},
            {"resource", name_of(finding.resource)},
            {"owner", terminal_safe(finding.owner)},
            {"headline", terminal_safe(headline(finding))},
            {"site", finding.site ? Json(frame_index(*finding.site)) : Json()},
            {"ranks", finding.ranks},
            {"reach", finding.reach ? name_of(*finding.reach) : ""},
            {"reachDoubt", terminal_safe(finding.reach_doubt)},
            {"heldBy", terminal_safe(finding.held_by)},
            {"tests", list_of(finding.tests, test)},
            {"suppressedBy", terminal_safe(finding.suppressed_by)},
            {"body", finding_body(finding, report_, options_)},
            {"paths", list_of(finding.paths.empty() ? only : finding.paths, path)}};
  }

  Json findings() {
    Json list = Json::array();
    for (const Finding& one : report_.findings) {
      list.push_back(finding(one, is_shown(one, options_) ? name_of(one.severity) : "folded"));
    }
    for (const Finding& one : report_.baselined) list.push_back(finding(one, "baselined"));
    for (const Finding& one : report_.suppressed) list.push_back(finding(one, "suppressed"));
    for (const Finding& one : report_.kept) list.push_back(finding(one, "kept"));
    for (const Finding& one : report_.fixed) list.push_back(finding(one, "fixed"));
    return list;
  }

  Json peak(const Peak& peak) {
    const auto holder = [&](const Holder& one) {
      return Json{{"owner", terminal_safe(one.owner)},
                  {"site", one.site ? Json(frame_index(*one.site)) : Json()},
                  {"usage", describe(one.usage)}};
    };
    return {{"resource", name_of(peak.resource)},
            {"usage", describe(peak.usage)},
            {"process", peak.process},
            {"holders", list_of(peak.holders, holder)}};
  }

  Json site(const SiteTotal& total) {
    Json shares = Json::array();
    bool all_by_rank = true;
    for (const SiteUsage* stack : total.stacks) {
      bool has_timelines = false;
      for (const RankShare& share : stack->by_rank) {
        if (share.bytes.empty() && share.count.empty()) continue;
        has_timelines = true;
        shares.push_back({{"rank", share.rank}, {"bytes", describe(share.bytes)}, {"count", describe(share.count)}});
      }
      all_by_rank &= has_timelines || (stack->bytes.empty() && stack->count.empty());
    }
    const Frame* frame = total.trace->site_frame();
    return {{"owner", terminal_safe(total.owner)},
            {"site", frame != nullptr ? Json(frame_index(*frame)) : Json()},
            {"call", terminal_safe(total.trace->call)},
            {"shares", std::move(shares)},
            {"allByRank", all_by_rank},
            {"resource", name_of(total.resource)},
            {"growing", total.growth != nullptr},
            {"bytes", describe(total.bytes)},
            {"count", describe(total.count)}};
  }

  Json holdings() {
    const auto share = [](const RankShare& one) {
      return Json{{"rank", one.rank}, {"peak", describe(one.at_peak)}, {"end", describe(one.at_end)}};
    };
    Json list = Json::array();
    for (const SiteUsage& usage : report_.sites) {
      if (!usage.trace) continue;
      list.push_back({{"resource", name_of(usage.resource)},
                      {"trace", trace_index(*usage.trace)},
                      {"peak", describe(usage.at_peak)},
                      {"end", describe(usage.at_end)},
                      {"shares", list_of(usage.by_rank, share)}});
    }
    return list;
  }

  const Report& report_;
  RenderOptions options_;
  Json frames_ = Json::array();
  Json traces_ = Json::array();
  std::unordered_map<std::string, size_t> frame_indices_;
  std::unordered_map<const Trace*, size_t> trace_indices_;
};

}  // namespace

std::string page_data(const Report& report, const RenderOptions& options) {
  return dump(PageData(report, options).build());
}

}  // namespace gpuleak::report
