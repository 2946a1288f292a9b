// The JSON fields of a process's record and of a marker; json_fields.h explains the calls.
// A field is required where its absence could hide a finding or make it milder.
#pragma once
#include <tuple>

#include "report/format/json_fields.h"
#include "report/format/process_json.h"

namespace gpuleak::record {

using json::Is;

// An Identity as a file of its own.
struct Marker {
  Identity identity;
};

struct Fields {
  static auto pair(Is<Frame> auto& frame) { return std::tie(frame.module, frame.address); }
  static auto pair(Is<Usage> auto& usage) { return std::tie(usage.count, usage.bytes); }

  static void fields(auto& io, Is<Module> auto& module) {
    io.describe("record_module");
    io.required("path", module.path);
    io("build_id", module.build_id);
  }

  static void fields(auto& io, Is<PythonFrame> auto& frame) {
    io.describe("record_python");
    io.required("file", frame.file);
    io("function", frame.function);
    io("line", frame.line);
    io("entry", frame.entry);
  }

  static void fields(auto& io, Is<Stack> auto& stack) {
    io.describe("record_stack");
    io.required("call", stack.call);
    io.required("frames", stack.frames);
    io.required("python", stack.python);
    io("truncated", stack.truncated);
    io.if_set("shortened", stack.shortened);
  }

  static void fields(auto& io, Is<Test> auto& test) {
    io.describe("record_test");
    io.required("name", test.name);
    io.if_set("parameter", test.parameter);
    io.required("outcome", test.outcome);
  }

  static void fields(auto& io, Is<Release> auto& release) {
    io.describe("record_release");
    io.required("acquired", release.acquired);
    io.required("released", release.released);
  }

  static void fields(auto& io, Is<Chain> auto& chain) {
    io.describe("record_chain");
    io.required("kind", chain.kind);
    io.if_set("key", chain.key);
    io.if_set("text", chain.text);
    io.if_set("file", chain.file);
    io.if_set("contents", chain.contents);
  }

  static void fields(auto& io, Is<ChainShare> auto& share) {
    io.describe("record_chain_share");
    io.required("stack", share.stack);
    io.required("resource", share.resource);
    io.required("usage", share.usage);
    io("has_grown", share.has_grown);
    io.required("chain", share.chain);
  }

  static void fields(auto& io, Is<Cell> auto& cell) {
    io.describe("record_cell");
    io.required("file", cell.file);
    io.required("text", cell.text);
  }

  static void fields(auto& io, Is<Holding> auto& holding) {
    io.describe("record_holding");
    io.required("stack", holding.stack);
    io.required("resource", holding.resource);
    io("device", holding.device);
    io.required("count", holding.count);
    io.required("bytes", holding.bytes);
    io("inner_count", holding.inner_count);
    io("name", holding.name);
    io("kept", holding.kept);
    io("thread", holding.thread);
    io("context", holding.context);
    io("address", holding.address);
    io("time", holding.time);
    io.if_set("held_by_descriptor", holding.held_by_descriptor);
    io.if_set("test", holding.test);
    io.if_set("came_back", holding.came_back);
    io.if_set("reach", holding.reach);
    io.if_set("root", holding.root);
    io.if_set("root_symbol", holding.root_symbol);
    io.if_set("may_be_singleton", holding.may_be_singleton);
    io.if_set("thread_lives", holding.thread_lives);
    io.if_set("chain", holding.chain);
  }

  static void fields(auto& io, Is<Stream> auto& stream) {
    io.describe("record_stream");
    io.required("kind", stream.kind);
    io.if_set("created", stream.created);
  }

  static void fields(auto& io, Is<Use> auto& use) {
    io.describe("record_use");
    io.required("work", use.work);
    io.if_set("kernel", use.kernel);
    io.if_set("argument", use.argument);
    io.if_set("doubt", use.doubt);
    io.if_set("begin", use.begin);
    io("stream", use.stream);
    io("releasing", use.releasing);
    io.if_set("finished", use.finished);
  }

  static void fields(auto& io, Is<Launch> auto& launch) {
    io.describe("record_launch");
    io.required("use", launch.use);
    io("result", launch.result);
    io("resource", launch.resource);
    io("bytes", launch.bytes);
    io("acquired", launch.acquired);
    io("released", launch.released);
  }

  static void fields(auto& io, Is<Incident> auto& incident) {
    io.describe("record_incident");
    io.required("kind", incident.kind);
    io.required("resource", incident.resource);
    io("device", incident.device);
    io.required("count", incident.count);
    io.required("bytes", incident.bytes);
    io.required("offending", incident.offending);
    io.required("acquired", incident.acquired);
    io.required("released", incident.released);
    io("result", incident.result);
    io("name", incident.name);
    io("thread", incident.thread);
    io("address", incident.address);
    io("time", incident.time);
    io.if_set("test", incident.test);
    io.if_set("use", incident.use);
    io.if_set("capture", incident.capture);
    io.if_set("chain", incident.chain);
  }

  static void fields(auto& io, Is<Series> auto& series) {
    io.describe("record_series");
    io.required("interval", series.interval);
    io.required("samples", series.samples);
    io.required("last", series.last);
    io.check(series.interval != 0 || series.samples.empty());
  }

  static void fields(auto& io, Is<Progress> auto& progress) {
    io.describe("record_progress");
    io.required("calls", progress.calls);
    io.required("work", progress.work);
    io.required("turns", progress.turns);
    io.if_set("marks", progress.marks);
  }

  static void fields(auto& io, Is<TrendPoint> auto& point) {
    io.describe("record_point");
    io.required("at", point.at);
    io("time", point.time);
    io.required("held", point.held);
  }

  static void fields(auto& io, Is<Trend> auto& trend) {
    io.describe("record_trend");
    io.required("steps", trend.steps);
    io.required("floors", trend.floors);
    io.required("latest", trend.latest);
    io.required("changed", trend.changed);
    io.required("before_change", trend.before_change);
  }

  static void fields(auto& io, Is<Site> auto& site) {
    io.describe("record_site");
    io.required("stack", site.stack);
    io.required("resource", site.resource);
    io("device", site.device);
    io("kept", site.kept);
    io("at_peak", site.at_peak);
    io.required("live", site.live);
    io.if_set("trend", site.trend);
    io.if_set("has_pieces", site.has_pieces);
  }

  static void fields(auto& io, Is<Peak> auto& peak) {
    io.describe("record_peak");
    io.required("resource", peak.resource);
    io.required("usage", peak.usage);
    io("time", peak.time);
  }

  static void fields(auto& io, Is<Holder> auto& holder) {
    io.describe("record_holder");
    io.required("stack", holder.stack);
    io.required("resource", holder.resource);
    io.required("usage", holder.usage);
  }

  static void fields(auto& io, Is<ResourceTotal> auto& total) {
    io.describe("record_usage");
    io.required("resource", total.resource);
    io.required("usage", total.usage);
  }

  static void fields(auto& io, Is<PoolUsage> auto& pool) {
    io.describe("pool");
    io("reserved", pool.reserved);
    io("used", pool.used);
  }

  static void fields(auto& io, Is<Pool> auto& pool) {
    io.describe("record_pool");
    io.required("kind", pool.kind);
    io("device", pool.device);
    io("peak", pool.peak);
    io("reserved", pool.reserved);
    io("used", pool.used);
  }

  static void fields(auto& io, Is<OutOfMemory> auto& failure) {
    io.describe("record_failure");
    io.required("stack", failure.stack);
    io.required("resource", failure.resource);
    io("device", failure.device);
    io.required("count", failure.count);
    io("recovered", failure.recovered);
    io.required("request", failure.request);
    io("gpu_free", failure.gpu_free);
    io("gpu_total", failure.gpu_total);
    io("driver_pool", failure.driver_pool);
    io("tensor_pool", failure.tensor_pool);
    io("holders", failure.holders);
    io("totals", failure.totals);
    io("thread", failure.thread);
    io("time", failure.time);
    io.if_set("at", failure.at);
  }

  static void fields(auto& io, Is<Device> auto& device) {
    io.describe("record_device");
    io.required("ordinal", device.ordinal);
    io("uuid", device.uuid);
    io("name", device.name);
    io("total_bytes", device.total_bytes);
    io.required("used", device.used);
    io.required("opened", device.opened);
    io("driver_used", device.driver_used);
  }

  static void fields(auto& io, Is<IpcSpan> auto& span) {
    io.describe("record_ipc");
    io.required("exported", span.exported);
    io.required("resource", span.resource);
    io.required("handle", span.handle);
    io.required("bytes", span.bytes);
    io.required("acquired", span.acquired);
    io.required("released", span.released);
    io.required("begin", span.begin);
    io.required("end", span.end);
    io.if_set("last_use", span.last_use);
  }

  static void fields(auto& io, Is<CallUnderWay> auto& call) {
    io.describe("record_call");
    io("thread", call.thread);
    io.required("call", call.call);
    io.required("stack", call.stack);
  }

  static void fields(auto& io, Is<Identity> auto& identity) {
    io.describe("record_identity");
    io.required("host", identity.host);
    io.required("boot_id", identity.boot_id);
    io.required("pid", identity.pid);
    io.required("start_ticks", identity.start_ticks);
    io("command", identity.command);
    io("directory", identity.directory);
    io.required("rank", identity.rank);
    io.required("ranks", identity.ranks);
    io.required("job", identity.job);
    io.required("run_id", identity.run_id);
  }

  static void fields(auto& io, Is<Marker> auto& marker) {
    io.document(kMarkerFormat, kSchemaVersion);
    fields(io, marker.identity);
  }

  static void fields(auto& io, Is<Process> auto& process) {
    io.describe("record",
                "What one process writes into the report folder. Times are nanoseconds on the host's monotonic clock.");
    io.document(kProcessFormat, kSchemaVersion);
    io.required("identity", process.identity);
    io.required("complete", process.complete);
    io("incomplete_cause", process.incomplete_cause);
    io.required("state", process.state);
    io.required("exit_status", process.exit_status);
    io.required("signal", process.signal);
    io("forked", process.forked);
    io.required("start_time", process.start_time);
    io("start_unix_time", process.start_unix_time);
    io.required("end_time", process.end_time);
    io("driver_version", process.driver_version);
    io("unwinder", process.unwinder);
    io("python_unsupported", process.python_unsupported);
    io("tensors_tracked", process.tensors_tracked);
    io.if_set("pools_tracked", process.pools_tracked);
    io.if_set("progress", process.progress);
    io.if_set("order_unchecked", process.order_unchecked);
    io.if_set("kernel_arguments_unseen", process.kernel_arguments_unseen);
    io("late_calls_unseen", process.late_calls_unseen);
    io.if_set("stack_limit", process.stack_limit);
    io.if_set("reach_doubt", process.reach_doubt);
    io.if_set("holder_search_failure", process.holder_search_failure);
    io.if_set("death_test", process.death_test);
    io.if_set("ends_with_check", process.ends_with_check);
    io.required("modules", process.modules);
    io.required("stacks", process.stacks);
    io.required("devices", process.devices);
    io.required("holdings", process.holdings);
    io.required("incidents", process.incidents);
    io.if_set("launches", process.launches);
    io.if_set("tests", process.tests);
    io.required("sites", process.sites);
    io.if_set("chains", process.chains);
    io.if_set("cells", process.cells);
    io.if_set("releases", process.releases);
    io("peaks", process.peaks);
    io.if_set("pools", process.pools);
    io.if_set("resident", process.resident);
    io.required("out_of_memory", process.out_of_memory);
    io.required("ipc", process.ipc);
    io("ipc_dropped", process.ipc_dropped);
    // It can explain a crash.
    process.state == ProcessState::exited ? io("under_way", process.under_way)
                                          : io.required("under_way", process.under_way);
  }
};

}  // namespace gpuleak::record
