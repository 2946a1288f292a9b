// The JSON fields of the merged report; report/format/json_fields.h explains the calls.
#pragma once
#include "report/format/json_fields.h"
#include "report/format/text_tools.h"
#include "report/model/report.h"
#include "report/model/stored_stacks.h"
#include "report/model/timeline.h"
#include "report/model/wording.h"

namespace gpuleak::report {

using json::Is;

constexpr int kReportVersion = 1;
constexpr std::string_view kReportFormat = "gpuleak-report";

// A Report, or a reference to one, with what its file says about it.
template <class Content>
struct StoredReport {
  Content report;
  bool complete = true;
  std::string verdict{};
};

template <class Value>
concept IsStoredReport = Is<Value, StoredReport<Report>> || Is<Value, StoredReport<const Report&>>;

struct ReportFields {
  static void fields(auto& io, Is<Usage> auto& usage) {
    io.describe("usage");
    io("count", usage.count);
    io("bytes", usage.bytes);
  }

  static void fields(auto& io, Is<Standing> auto& standing) {
    io.describe("standing", "For comparing reports; its content is gpuleak's own affair.");
    io.if_set("scope", standing.scope);
    io.if_set("repeats", standing.repeats);
    io.if_set("index", standing.index);
    io.if_set("of", standing.of);
  }

  static void fields(auto& io, Is<Frame> auto& frame) {
    io.describe("frame", "Without debug information, file is empty and line is 0.");
    io("function", frame.function);
    io.if_set("display_name", frame.display_name);
    io("file", frame.file);
    io("line", frame.line);
    io.shortened("module", frame.module, file_name);
    io.if_set("module_path", frame.module);
    io.if_set("offset", frame.offset);
    io("role", frame.role);
    io.if_set("library", frame.library);
    io.if_set("inlined", frame.inlined);
    io.if_set("source", frame.source);
    io.if_set("guessed", frame.guessed);
    io.if_set("recovered", frame.recovered);
    io.if_set("standing", frame.standing);
    io.if_set("place", frame.place);
  }

  // Without its frames, which are listed under "stacks".
  static void fields(auto& io, Is<Trace> auto& trace) {
    io.describe("call", "site is an index into the stack.");
    io("name", trace.call);
    io("owner", trace.owner);
    io("site", trace.site);
    io.if_set("entry", trace.entry);
    io.if_set("truncated", trace.truncated);
    io.if_set("driver_call", trace.driver_call);
  }

  static void events(auto& io, auto& parts) {
    for (size_t i = 0; i < kEvents.size(); ++i) io.if_set(kEvents[i].key, parts.by_event[i]);
  }

  static void fields(auto& io, Is<StoredCalls> auto& calls) {
    io.describe("calls", "The call at the top of each stack.");
    events(io, calls);
  }

  static void fields(auto& io, Is<StoredFrames> auto& frames) {
    io.describe("stacks", "Innermost frame first.");
    events(io, frames);
  }

  static void fields(auto& io, Is<Stacks> auto& stacks) {
    StoredStacks stored = to_stored(stacks);
    io("calls", stored.calls);
    io("stacks", stored.frames);
    if constexpr (json::kReads<decltype(io)>) stacks = from_stored(std::move(stored));
  }

  static void fields(auto& io, Is<Share> auto& share) {
    io.describe("share", "process is an index into processes.");
    io.required("process", share.process);
    fields(io, share.usage);
  }

  static void fields(auto& io, Is<TestShare> auto& test) {
    io.describe("test_share", "How much of a finding happened in one test.");
    io.required("name", test.name);
    io.if_set("parameter", test.parameter);
    fields(io, test.usage);
  }

  static void amounts(auto& io, Is<Path> auto& path) {
    io.required("severity", path.severity);
    fields(io, path.usage);
    io("shares", path.shares);
    io.if_set("test_shares", path.tests);
  }

  static void fields(auto& io, Is<Path> auto& path) {
    io.describe("path", "One of several ways to a finding's line.");
    amounts(io, path);
    fields(io, path.stacks);
  }

  static void fields(auto& io, Is<CallIndices> auto& calls) {
    io.describe("call_indices");
    events(io, calls);
  }

  static void fields(auto& io, Is<FrameIndices> auto& frames) {
    io.describe("frame_indices", "Innermost frame first.");
    events(io, frames);
  }

  static void fields(auto& io, Is<PackedPath> auto& path) {
    io.describe("packed_path", "A path whose calls and frames are indices into the lists of more_paths.");
    amounts(io, path.amounts);
    io.required("calls", path.calls);
    io.required("stacks", path.frames);
  }

  static void fields(auto& io, Is<PackedPaths> auto& packed) {
    io.describe("more_paths",
                "The paths that follow those in a finding's paths, with each call and frame stored once.");
    io.derived("note", [&] {
      return "paths holds only the first " + std::to_string(kMostPathsInFull) + "; the other " +
             std::to_string(packed.paths.size()) + " are here, with indices in place of their calls and frames";
    });
    io.required("calls", packed.calls);
    io.required("frames", packed.frames);
    io.required("paths", packed.paths);
  }

  static void fields(auto& io, Is<Growth> auto& growth) {
    io.describe("growth", "Of the process in which it was fastest.");
    io("bytes_per_second", growth.bytes_per_second);
    io("count_per_second", growth.count_per_second);
    io("seconds", growth.seconds);
    io("peak", growth.peak);
    io("seconds_until_full", growth.seconds_until_full);
    io.if_set("steps", growth.steps);
    io.if_set("steps_marked", growth.steps_marked);
  }

  static void fields(auto& io, Is<Holder> auto& holder) {
    io.describe("holder");
    io("owner", holder.owner);
    io("site", holder.site);
    io("resource", holder.resource);
    fields(io, holder.usage);
    io.if_set("held_by", holder.held_by);
  }

  static void fields(auto& io, Is<PoolUsage> auto& pool) {
    io.describe("pool");
    io("reserved", pool.reserved);
    io("used", pool.used);
  }

  static void fields(auto& io, Is<ResourceTotal> auto& total) {
    io.describe("total");
    io("resource", total.resource);
    fields(io, total.usage);
  }

  static void fields(auto& io, Is<MemoryPressure> auto& pressure) {
    io.describe("pressure", "The state when an allocation failed.");
    io("request", pressure.request);
    io("gpu_free", pressure.gpu_free);
    io("gpu_total", pressure.gpu_total);
    io("driver_pool", pressure.driver_pool);
    io("tensor_pool", pressure.tensor_pool);
    io("holders", pressure.holders);
    io("totals", pressure.totals);
  }

  static void fields(auto& io, Is<Importers> auto& importers) {
    io.describe("importers");
    io("processes", importers.processes);
    io("peak_bytes", importers.peak_bytes);
  }

  static void fields(auto& io, Is<IdBasis> auto& basis) {
    io.describe("id_basis", "For comparing reports; its content is gpuleak's own affair.");
    io.required("place", basis.place);
    io.if_set("folder", basis.folder);
    io.if_set("build", basis.build);
    io.if_set("heading", basis.heading);
    io.if_set("overloaded", basis.overloaded);
  }

  static void fields(auto& io, Is<Finding> auto& finding) {
    io.describe("finding", "One fault, counted over all processes.");
    io.required("id", finding.id);
    io.pattern("^[0-9a-f]{8,16}$");
    io.if_set("id_basis", finding.id_basis);
    io.required("kind", finding.kind);
    io.required("severity", finding.severity);
    io("resource", finding.resource);
    fields(io, finding.usage);
    io.if_set("may_be_larger", finding.may_be_larger);
    io("ranks", finding.ranks);
    io("owner", finding.owner);
    io.derived("message", [&] { return headline(finding); });
    io("site", finding.site);
    io("help", finding.help);
    io("notes", finding.notes);
    io("phase", finding.phase);
    io.if_set("thread", finding.thread);
    io.if_set("result", finding.result);
    io("gpus", finding.gpus);
    io.if_set("names", finding.names);
    io.if_set("reach", finding.reach);
    io.if_set("held_by", finding.held_by);
    io.if_set("contents", finding.contents);
    io.if_set("reach_doubt", finding.reach_doubt);
    io.if_set("excuse", finding.excuse);
    std::vector<std::string> tests;
    for (const TestShare& test : finding.tests) tests.push_back(test.name);
    io.if_set("tests", tests);
    io.if_set("test_shares", finding.tests);
    io.if_set("growth", finding.growth);
    io.if_set("grows_with", finding.grows_with);
    io.if_set("pressure", finding.pressure);
    io.if_set("importers", finding.importers);
    io.if_set("suppressed_by", finding.suppressed_by);
    io.if_set("change", finding.change);
    io.if_set("change_detail", finding.change_detail);
    io("shares", finding.shares);
    fields(io, finding.stacks);
    StoredPaths paths = to_stored(finding.paths);
    io.if_set("paths", paths.in_full);
    io.if_set("more_paths", paths.more);
    if constexpr (json::kReads<decltype(io)>) finding.paths = from_stored(std::move(paths));
  }

  static void fields(auto& io, Is<Timeline> auto& timeline) {
    io.describe("timeline", "values[i] is the value at start + i * interval, in milliseconds since 1970.");
    io("start", timeline.start);
    io("interval", timeline.interval);
    io("values", timeline.values);
    io.check(is_within_bounds(timeline));
  }

  static void fields(auto& io, Is<Ending> auto& ending) {
    io("exit_status", ending.exit_status);
    io("signal", ending.signal);
  }

  static void fields(auto& io, Is<CallUnderWay> auto& call) {
    io.describe("under_way");
    io("thread", call.thread);
    io("call", call.call);
    io("site", call.site);
  }

  static void fields(auto& io, Is<Process> auto& process) {
    io.describe("process", "A process that used CUDA.");
    io("host", process.host);
    io("pid", process.pid);
    io("rank", process.rank);
    io("command", process.command);
    io.required("state", process.state);
    fields(io, process.ending);
    io.if_set("replaced", process.replaced);
    io.if_set("first_to_fail", process.first_to_fail);
    io.if_set("death_test", process.death_test);
    io.if_set("under_way", process.under_way);
    io("directory", process.directory);
    io("start", process.start);
    io("seconds", process.seconds);
    io("gpus", process.gpus);
    io("gpu_bytes", process.gpu_bytes);
    io("pinned_bytes", process.pinned_bytes);
    io.if_set("resident_bytes", process.resident_bytes);
  }

  static void fields(auto& io, Is<Run> auto& run) {
    io.describe("run", "A command that `gpuleak run` started.");
    io("command", run.command);
    io("rank", run.rank);
    fields(io, run.ending);
    io.if_set("outlived_by", run.outlived_by);
  }

  static void fields(auto& io, Is<Peak> auto& peak) {
    io.describe("peak", "The most that one process held.");
    io("resource", peak.resource);
    fields(io, peak.usage);
    io("process", peak.process);
    io("holders", peak.holders);
  }

  static void fields(auto& io, Is<RankShare> auto& share) {
    io.describe("rank_share", "What one rank's process held of a stack.");
    io.required("rank", share.rank);
    io("at_peak", share.at_peak);
    io("at_end", share.at_end);
    io.if_set("bytes_over_time", share.bytes);
    io.if_set("count_over_time", share.count);
  }

  static void fields(auto& io, Is<SiteUsage> auto& site) {
    io.describe("site_usage", "What one stack held, summed over the processes.");
    io("resource", site.resource);
    io("at_peak", site.at_peak);
    io("at_end", site.at_end);
    io("bytes_over_time", site.bytes);
    io("count_over_time", site.count);
    io.if_set("by_rank", site.by_rank);
    io.if_set("summed_stacks", site.summed_stacks);
    Stacks stacks{site.trace, {}, {}, {}};
    fields(io, stacks);
    io.check(stacks.acquired != nullptr);
    if constexpr (json::kReads<decltype(io)>) site.trace = stacks.acquired;
  }

  static void fields(auto& io, Is<Gpu> auto& gpu) {
    io.describe("gpu", "The driver's figures include other programs.");
    io("uuid", gpu.uuid);
    io("name", gpu.name);
    io("total_bytes", gpu.total_bytes);
    io("processes", gpu.processes);
    io("driver_peak", gpu.driver_peak);
    io("tracked_at_driver_peak", gpu.tracked_at_driver_peak);
    io("unexplained_bytes_per_second", gpu.unexplained_bytes_per_second);
    io("driver_bytes", gpu.driver_bytes);
    io("tracked_bytes", gpu.tracked_bytes);
    io.if_set("idle_in_pools", gpu.idle_in_pools);
  }

  static void fields(auto& io, Is<Pool> auto& pool) {
    io.describe("reserve", "A pool that says how much it has reserved, summed over the processes and GPUs.");
    io.required("kind", pool.kind);
    io.derived("name", [&] { return std::string(row_of(pool.kind).title); });
    io.derived("trim", [&] { return std::string(row_of(pool.kind).trim); });
    io("peak", pool.peak);
    io("reserved_bytes", pool.reserved);
    io("used_bytes", pool.used);
  }

  static void fields(auto& io, Is<UncheckedPool> auto& pool) {
    io.describe("unchecked_pool", "A pool that could not be seen into, with the most that lay in it.");
    io.required("library", pool.library);
    io("bytes", pool.bytes);
    io("help", pool.help);
  }

  static void fields(auto& io, Is<Problem> auto& problem) {
    io.describe("problem", "Why evidence is missing.");
    io.required("cause", problem.cause);
    io("message", problem.message);
  }

  static void fields(auto& io, Is<SuppressionUse> auto& use) {
    io.describe("suppression");
    io("rule", use.rule);
    io("origin", use.origin);
    io("findings", use.findings);
    fields(io, use.usage);
  }

  static void fields(auto& io, IsStoredReport auto& stored) {
    io.describe("report", "What `gpuleak report --format json` writes.");
    io.document(kReportFormat, kReportVersion);
    io("complete", stored.complete);
    io.derived("verdict", [&] { return stored.verdict; });
    auto& report = stored.report;
    io("problems", report.problems);
    io("remarks", report.remarks);
    io.required("findings", report.findings);
    io.if_set("growing_lines", report.growing_lines);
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
    io.if_set("pools", report.pools);
    io.if_set("unchecked_pools", report.unchecked);
    io("sites", report.sites);
    io.if_set("tests", report.tests);
  }
};

}  // namespace gpuleak::report
