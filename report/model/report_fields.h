// The fields of the JSON report, listed once for the writer and the reader. `io(key, value)` may be absent on
// reading; `io.required` may not; `io.if_set` is not even written while it has its default value.
#pragma once
#include <concepts>
#include <type_traits>

#include "report/model/report.h"

namespace gpuleak::report::json {

constexpr int kReportVersion = 1;
constexpr std::string_view kReportFormat = "gpuleak-report";

template <class Value, class Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

template <class Value>
concept List = requires(Value list) {
  list.emplace_back();
};

template <class Value>
concept Optional = requires(Value optional) {
  optional.has_value();
};

void fields(auto& io, Is<Usage> auto& usage) {
  io("count", usage.count);
  io("bytes", usage.bytes);
}

void fields(auto& io, Is<Frame> auto& frame) {
  io("function", frame.function);
  io("file", frame.file);
  io("line", frame.line);
  io.module(frame.module);
  io.if_set("offset", frame.offset);
  io("role", frame.role);
  io.if_set("library", frame.library);
  io.if_set("inlined", frame.inlined);
  io.if_set("source", frame.source);
}

// Without its frames, which are listed under "stacks".
void fields(auto& io, Is<Trace> auto& trace) {
  io("name", trace.call);
  io("owner", trace.owner);
  io("site", trace.site);
  io.if_set("entry", trace.entry);
  io.if_set("truncated", trace.truncated);
}

void fields(auto& io, Is<Stacks> auto& stacks) {
  io.stack("acquired", stacks.acquired);
  io.stack("released", stacks.released);
  io.stack("imported", stacks.imported);
  io.stack("offending", stacks.offending);
}

void fields(auto& io, Is<Share> auto& share) {
  io.required("process", share.process);
  fields(io, share.usage);
}

void fields(auto& io, Is<Path> auto& path) {
  io.required("severity", path.severity);
  fields(io, path.usage);
  io("shares", path.shares);
  fields(io, path.stacks);
}

void fields(auto& io, Is<Growth> auto& growth) {
  io("bytes_per_second", growth.bytes_per_second);
  io("count_per_second", growth.count_per_second);
  io("seconds", growth.seconds);
  io("peak", growth.peak);
  io("seconds_until_full", growth.seconds_until_full);
}

void fields(auto& io, Is<Holder> auto& holder) {
  io("owner", holder.owner);
  io("site", holder.site);
  io("resource", holder.resource);
  fields(io, holder.usage);
}

void fields(auto& io, Is<PoolUsage> auto& pool) {
  io("reserved", pool.reserved);
  io("used", pool.used);
}

void fields(auto& io, Is<ResourceTotal> auto& total) {
  io("resource", total.resource);
  fields(io, total.usage);
}

void fields(auto& io, Is<MemoryPressure> auto& pressure) {
  io("request", pressure.request);
  io("gpu_free", pressure.gpu_free);
  io("gpu_total", pressure.gpu_total);
  io("driver_pool", pressure.driver_pool);
  io("tensor_pool", pressure.tensor_pool);
  io("holders", pressure.holders);
  io("totals", pressure.totals);
}

void fields(auto& io, Is<Importers> auto& importers) {
  io("processes", importers.processes);
  io("peak_bytes", importers.peak_bytes);
}

void fields(auto& io, Is<Finding> auto& finding) {
  io.required("id", finding.id);
  io.required("kind", finding.kind);
  io.required("severity", finding.severity);
  io("resource", finding.resource);
  fields(io, finding.usage);
  io("ranks", finding.ranks);
  io("owner", finding.owner);
  io.message(finding);
  io("site", finding.site);
  io("help", finding.help);
  io("notes", finding.notes);
  io("phase", finding.phase);
  io.if_set("thread", finding.thread);
  io.if_set("result", finding.result);
  io("gpus", finding.gpus);
  io.if_set("names", finding.names);
  io.if_set("growth", finding.growth);
  io.if_set("pressure", finding.pressure);
  io.if_set("importers", finding.importers);
  io.if_set("suppressed_by", finding.suppressed_by);
  io.if_set("change", finding.change);
  io.if_set("change_detail", finding.change_detail);
  io("shares", finding.shares);
  fields(io, finding.stacks);
  io.if_set("paths", finding.paths);
}

void fields(auto& io, Is<Timeline> auto& timeline) {
  io("start", timeline.start);
  io("interval", timeline.interval);
  io("values", timeline.values);
}

void fields(auto& io, Is<Ending> auto& ending) {
  io("exit_status", ending.exit_status);
  io("signal", ending.signal);
}

void fields(auto& io, Is<CallUnderWay> auto& call) {
  io("thread", call.thread);
  io("call", call.call);
  io("site", call.site);
}

void fields(auto& io, Is<Process> auto& process) {
  io("host", process.host);
  io("pid", process.pid);
  io("rank", process.rank);
  io("command", process.command);
  io.required("state", process.state);
  fields(io, process.ending);
  io.if_set("replaced", process.replaced);
  io.if_set("first_to_fail", process.first_to_fail);
  io.if_set("under_way", process.under_way);
  io("directory", process.directory);
  io("start", process.start);
  io("seconds", process.seconds);
  io("gpus", process.gpus);
  io("gpu_bytes", process.gpu_bytes);
  io("pinned_bytes", process.pinned_bytes);
}

void fields(auto& io, Is<Run> auto& run) {
  io("command", run.command);
  io("rank", run.rank);
  fields(io, run.ending);
}

void fields(auto& io, Is<Peak> auto& peak) {
  io("resource", peak.resource);
  fields(io, peak.usage);
  io("process", peak.process);
  io("holders", peak.holders);
}

void fields(auto& io, Is<SiteUsage> auto& site) {
  io("resource", site.resource);
  io("at_peak", site.at_peak);
  io("at_end", site.at_end);
  io("bytes_over_time", site.bytes);
  io("count_over_time", site.count);
  io.stack("acquired", site.trace);
}

void fields(auto& io, Is<Gpu> auto& gpu) {
  io("uuid", gpu.uuid);
  io("name", gpu.name);
  io("total_bytes", gpu.total_bytes);
  io("processes", gpu.processes);
  io("driver_peak", gpu.driver_peak);
  io("tracked_at_driver_peak", gpu.tracked_at_driver_peak);
  io("unexplained_bytes_per_second", gpu.unexplained_bytes_per_second);
  io("driver_bytes", gpu.driver_bytes);
  io("tracked_bytes", gpu.tracked_bytes);
}

void fields(auto& io, Is<Problem> auto& problem) {
  io.required("cause", problem.cause);
  io("message", problem.message);
}

void fields(auto& io, Is<SuppressionUse> auto& use) {
  io("rule", use.rule);
  io("origin", use.origin);
  io("findings", use.findings);
  fields(io, use.usage);
}

void fields(auto& io, Is<Report> auto& report) {
  io("problems", report.problems);
  io("remarks", report.remarks);
  io.required("findings", report.findings);
  io("suppressed", report.suppressed);
  io("suppressions", report.suppressions);
  io("kept", report.kept);
  io("baseline", report.baseline);
  io("baselined", report.baselined);
  io("fixed", report.fixed);
  io("runs", report.runs);
  io("processes", report.processes);
  io("peaks", report.peaks);
  io("gpus", report.gpus);
  io("sites", report.sites);
}

}  // namespace gpuleak::report::json
