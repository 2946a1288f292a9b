#include "report/format/ledger_reader.h"

#include <csignal>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "report/format/ledger_view.h"

namespace gpuleak::record {
namespace {

using ledger::Id;
using ledger::Type;
using HoldingKey = std::tuple<Id, Resource, int32_t, Id, bool>;  // stack, resource, device, label, kept

template <NamedEnum Enum>
Enum checked(Enum value) {
  if (static_cast<size_t>(value) >= Names<Enum>::all.size())
    throw FormatError("a ledger record has an unknown kind; use the gpuleak that recorded it");
  return value;
}

bool matters_since_checkpoint(Type type) {
  return std::ranges::count(
             std::array{Type::notice, Type::site, Type::slot, Type::incident, Type::device, Type::progress, Type::cell},
             type) != 0;
}

class Reader {
 public:
  Reader(const ledger::View& view, uint32_t checkpoint) : view_(view), checkpoint_(checkpoint) {}

  ledger::Content read() && {
    read_header();
    view_.for_each([this](Id id, Type type) { where_present([&] { read_record(id, type); }); });
    gather_holdings();
    return {std::move(process_), std::move(marker_)};
  }

 private:
  // A ledger that could not grow refers to records that only its process had.
  template <class Read>
  void where_present(Read read) {
    try {
      read();
    } catch (const FormatError&) {
      if (process_.complete) throw;
    }
  }

  void read_header() {
    const ledger::Header& header = view_.header();
    process_.complete = header.incomplete == 0;
    const auto& cause = header.incomplete_cause;
    process_.incomplete_cause.assign(cause.begin(), std::find(cause.begin(), cause.end(), '\0'));
    if (header.ending == ledger::Ending::exited) {
      process_.state = ProcessState::exited;
      process_.exit_status = header.exit_status;
      process_.exit_seen_by_parent = header.end_time == 0;
    } else if (header.ending == ledger::Ending::replaced) {
      process_.state = ProcessState::terminated;
      process_.replaced = true;
    } else if (header.ending == ledger::Ending::aborted) {
      process_.state = ProcessState::terminated;
      process_.signal = SIGABRT;
    }
    process_.forked = header.forked != 0;
    process_.start_time = header.start_time;
    process_.start_unix_time = header.start_unix_time;
    process_.end_time = std::max(header.start_time, header.end_time);
    process_.driver_version = header.driver_version;
    process_.unwinder = header.libunwind != 0 ? "libunwind" : "glibc";
    process_.tensors_tracked = header.tensors_tracked != 0;
    process_.pools_tracked = header.pools_tracked != 0;
    process_.order_unchecked = header.order_unchecked != 0;
    process_.kernel_arguments_unseen = header.kernel_arguments_unseen != 0;
    process_.ipc_dropped = header.ipc_dropped;
    process_.stack_limit = header.stack_limit;
    for (size_t kind = 0; kind < kResourceKinds; ++kind) {
      const ledger::Peak& peak = header.peaks.at(kind);
      if (peak.usage.count != 0) process_.peaks.push_back({static_cast<Resource>(kind), peak.usage, peak.time});
    }
  }

  void read_record(Id id, Type type) {
    if (checkpoint_ != 0 && !matters_since_checkpoint(type)) return;
    switch (type) {
      case Type::notice: return add(view_.get<ledger::Notice>(id));
      case Type::site: return add(view_.get<ledger::Site>(id));
      case Type::slot: return add(view_.get<ledger::Slot>(id));
      case Type::incident: return add(view_.get<ledger::Incident>(id));
      case Type::out_of_memory: return add(view_.out_of_memory(id));
      case Type::device: return add(view_.get<ledger::Device>(id));
      case Type::ipc_span: return add(view_.get<ledger::IpcSpan>(id));
      case Type::thread: return add(view_.get<ledger::Thread>(id));
      case Type::launch: return add(view_.get<ledger::Launch>(id));
      case Type::progress: return static_cast<void>(process_.progress = view_.get<ledger::Progress>(id).total);
      case Type::pool: return add(view_.get<ledger::Pool>(id));
      case Type::host: return static_cast<void>(process_.resident = series(view_.get<ledger::Host>(id).resident));
      case Type::site_chains: return add(view_.get<ledger::SiteChains>(id));
      case Type::cell: return add(view_.get<ledger::Cell>(id));
      case Type::test: return static_cast<void>(test(id));
      default: return;  // read when something refers to it, or of a later release's type
    }
  }

  void add(const ledger::Notice& notice) {
    std::string text = view_.text(notice.text);
    switch (notice.topic) {
      case ledger::Topic::identity: marker_ = text; break;
      case ledger::Topic::python_unsupported: process_.python_unsupported = std::move(text); break;
      case ledger::Topic::late_calls_unseen: process_.late_calls_unseen.push_back(std::move(text)); break;
      case ledger::Topic::reach_doubt: process_.reach_doubt = std::move(text); break;
      case ledger::Topic::holder_search_failed: process_.holder_search_failure = std::move(text); break;
      case ledger::Topic::death_test: process_.death_test = true; break;
    }
  }

  // Only native code is searched for wrappers, and a bound keeps the record of a large program small.
  void add_release(const ledger::Site& site) {
    constexpr size_t kMostReleases = 2048;
    if (site.released == 0 || checkpoint_ != 0 || releases_.size() == kMostReleases) return;
    // The runtime acquires these for itself, under whichever line is the first to call it.
    if (row_of(checked(site.resource)).one_per_process) return;
    if (view_.get<ledger::Stack>(site.stack).python != 0 || !releases_.emplace(site.stack, site.released).second)
      return;
    process_.releases.push_back({stack(site.stack), stack(site.released)});
  }

  void add(const ledger::Site& site) {
    add_release(site);
    // All that is needed then is which pools can be seen into.
    if (checkpoint_ != 0 && (site.live.now.bytes == 0 || row_of(checked(site.resource)).in_pool)) return;
    const auto& peak = view_.header().peaks.at(static_cast<size_t>(counted_as(checked(site.resource), site.device)));
    const Usage at_peak = site.peak_epoch == peak.epoch ? site.at_peak : site.live.now;
    const bool rose = site.trend.floors != 0;
    if (site.live.series == 0 && site.live.now.count == 0 && at_peak.count == 0 && !rose) return;
    process_.sites.push_back({stack(site.stack), site.resource, site.device, site.kept != 0, at_peak, series(site.live),
                              trend(site.trend), site.has_pieces != 0});
  }

  std::optional<Trend> trend(const ledger::Trend& stored) const {
    if (stored.steps == 0 || checkpoint_ != 0) return std::nullopt;
    Trend result{stored.steps, {}, stored.latest, stored.changed, stored.before_change};
    if (stored.floors == 0) return result;
    const auto floors = view_.get<ledger::Floors>(stored.floors);
    result.floors.assign(floors.points.begin(), floors.points.begin() + std::min(floors.filled, floors.points.size()));
    return result;
  }

  void add(const ledger::SiteChains& site) {
    for (const ledger::ChainShare& share : site.shares) {
      if (const std::optional<Chain> found = chain(share.chain))
        process_.chains.push_back(
            {stack(site.stack), checked(site.resource), share.usage, share.has_grown != 0, *found});
    }
  }

  void add(const ledger::Cell& cell) { process_.cells.push_back({view_.text(cell.file), view_.text(cell.text)}); }

  std::optional<Chain> chain(Id id) const {
    if (id == 0) return std::nullopt;
    const auto stored = view_.get<ledger::Chain>(id);
    return Chain{checked(stored.kind), view_.text(stored.key), view_.text(stored.text), view_.text(stored.file),
                 view_.text(stored.contents)};
  }

  void add(const ledger::Pool& pool) {
    process_.pools.push_back({checked(pool.kind), pool.device, pool.peak, series(pool.reserved), series(pool.used)});
  }

  void add(const ledger::Slot& slot) {
    if (slot.live == 0) return;
    const auto site = view_.get<ledger::Site>(slot.site);
    checked(site.resource);
    // Only a library handle's own slot, and those inside one, have a handle number.
    if (slot.handle != 0 && !row_of(site.resource).has_contents) return inside_handles_.push_back(slot);
    if (slot.handle != 0) return handles_.push_back(slot);
    hold(slot);
  }

  void add(const ledger::Incident& incident) {
    if (incident.usage.count == 0) return;
    if (checkpoint_ != 0 && incident.kind == Kind::leak) return hold_swept(incident);
    process_.incidents.push_back({checked(incident.kind), checked(incident.resource), incident.device,
                                  incident.usage.count, incident.usage.bytes, optional_stack(incident.offending),
                                  optional_stack(incident.acquired), optional_stack(incident.released),
                                  incident.result == ledger::kNoResult ? std::nullopt : std::optional(incident.result),
                                  name(incident.label), incident.thread, incident.address, incident.time,
                                  test(view_.label(incident.during != 0 ? incident.during : incident.label).test)});
    if (incident.use.work.kind != WorkKind::none) process_.incidents.back().use = use(incident.use);
    process_.incidents.back().capture = optional_stack(incident.capture);
    if (incident.kind == Kind::leak && incident.released == 0)
      process_.incidents.back().chain = chain(view_.label(incident.label).chain);
  }

  void add(const ledger::Launch& launch) {
    process_.launches.push_back({use(launch.use), launch.result, checked(launch.resource), launch.bytes,
                                 optional_stack(launch.acquired), optional_stack(launch.released)});
  }

  Use use(const ledger::Use& stored) {
    const auto stream = [&](ledger::Stream one) { return Stream{checked(one.kind), optional_stack(one.created)}; };
    const ledger::Work& work = stored.work;
    return {checked(work.kind),    view_.text(work.name),    work.argument,       checked(work.doubt), work.begin,
            stream(stored.stream), stream(stored.releasing), stored.finished != 0};
  }

  void add(const ledger::OutOfMemory& failure) {
    if (failure.count == 0) return;
    std::vector<Holder> holders;
    for (const ledger::Holder& holder : failure.holders) {
      if (holder.stack != 0) holders.push_back({stack(holder.stack), checked(holder.resource), holder.usage});
    }
    std::vector<ResourceTotal> totals;
    for (size_t kind = 0; kind < kResourceKinds; ++kind) {
      if (failure.totals.at(kind).count != 0) totals.push_back({static_cast<Resource>(kind), failure.totals.at(kind)});
    }
    process_.out_of_memory.push_back({stack(failure.stack), checked(failure.resource), failure.device, failure.count,
                                      failure.recovered, failure.request, failure.gpu_free, failure.gpu_total,
                                      failure.driver_pool, failure.tensor_pool, std::move(holders), std::move(totals),
                                      failure.thread, failure.time});
    if (process_.progress) process_.out_of_memory.back().at = failure.at;
  }

  void add(const ledger::Device& device) {
    process_.devices.push_back({device.ordinal, view_.text(device.uuid), view_.text(device.name), device.total_bytes,
                                device.used != 0, optional_stack(device.opened), series(device.driver_used)});
  }

  void add(const ledger::IpcSpan& span) {
    if (span.begin == 0) return;
    process_.ipc.push_back({span.exported != 0, checked(span.resource), span.handle, span.bytes, stack(span.acquired),
                            optional_stack(span.released), span.begin, span.end, span.last_use});
    process_.end_time = std::max({process_.end_time, span.begin, span.end});
  }

  void add(const ledger::Thread& thread) {
    process_.end_time = std::max(process_.end_time, thread.last_call_time);
    if (thread.call != 0)
      process_.under_way.push_back({thread.id, view_.text(thread.call), optional_stack(thread.stack)});
  }

  void hold(const ledger::Slot& slot, Usage inside = {}) {
    if (slot.explained == ledger::kHeldByAnother || (slot.explained != 0 && checkpoint_ == 0)) return;
    const auto site = view_.get<ledger::Site>(slot.site);
    const HoldingKey key{site.stack, site.resource, site.device, slot.label, slot.kept != 0};
    // Each retain of a context needs a release of its own; other references share one resource.
    const uint64_t count = site.resource == Resource::context ? std::max(slot.references, 1U) : 1;
    if (!counts_since_checkpoint(key, slot.checkpoint, count)) return;
    Holding& holding = holdings_[key];
    if (holding.count == 0 || slot.time < holding.time) {
      holding.thread = slot.thread;
      holding.context = slot.context;
      holding.address = slot.address;
      holding.time = slot.time;
    }
    // What lies inside a library's memory of known size is that same memory.
    holding.bytes += slot.bytes + (site.resource == Resource::library_memory && slot.bytes != 0 ? 0 : inside.bytes);
    holding.count += count;
    holding.inner_count += inside.count;
  }

  void hold_swept(const ledger::Incident& leak) {
    const HoldingKey key{leak.acquired, checked(leak.resource), leak.device, leak.label, false};
    if (!counts_since_checkpoint(key, leak.checkpoint, leak.usage.count)) return;
    holdings_[key].count += leak.usage.count;
    holdings_[key].bytes += leak.usage.bytes;
  }

  bool counts_since_checkpoint(const HoldingKey& key, uint32_t acquired_at, uint64_t count) {
    if (acquired_at < checkpoint_) before_checkpoint_[key] += count;
    return acquired_at >= checkpoint_;
  }

  void gather_holdings() {
    std::unordered_map<uint32_t, Usage> inside;
    for (const ledger::Slot& handle : handles_) inside[handle.handle];
    for (const ledger::Slot& slot : inside_handles_) {
      const auto handle = inside.find(slot.handle);
      if (handle == inside.end()) {
        hold(slot);  // it outlived its handle: the library's cache
        continue;
      }
      const Resource resource = view_.get<ledger::Site>(slot.site).resource;
      handle->second.count += 1;
      if (adds_to_object(resource)) handle->second.bytes += slot.bytes;
    }
    for (const ledger::Slot& handle : handles_) hold(handle, inside[handle.handle]);
    for (auto& entry : holdings_) where_present([&] { list(entry.first, entry.second); });
  }

  void list(const HoldingKey& key, Holding& holding) {
    const auto& [stack_id, resource, device, label, kept] = key;
    const bool is_usual =
        !row_of(resource).in_pool && is_usual_at_exit(resource, holding.count + before_checkpoint_[key]);
    if (checkpoint_ != 0 && is_usual) return;
    holding.stack = stack(stack_id);
    holding.resource = resource;
    holding.device = device;
    holding.kept = kept;
    const ledger::Label said = view_.label(label);
    holding.name = view_.text(said.name);
    holding.held_by_descriptor = said.held_by_descriptor != 0;
    holding.test = test(said.test);
    holding.came_back = said.came_back != 0;
    holding.reach = checked(said.reach);
    holding.root = checked(said.root);
    holding.root_symbol = view_.text(said.root_symbol);
    holding.may_be_singleton = said.may_be_singleton != 0;
    holding.thread_lives = said.living_thread != 0;
    holding.chain = chain(said.chain);
    process_.holdings.push_back(std::move(holding));
  }

  std::string name(Id label) const { return view_.text(view_.label(label).name); }

  std::optional<TestIndex> test(Id id) {
    if (id == 0) return std::nullopt;
    if (const auto known = tests_.find(id); known != tests_.end()) return known->second;
    const auto stored = view_.get<ledger::Test>(id);
    process_.tests.push_back({view_.text(stored.name), view_.text(stored.parameter), checked(stored.outcome)});
    return tests_[id] = static_cast<TestIndex>(process_.tests.size() - 1);
  }

  Series series(const ledger::Timeline& timeline) const {
    Series result{ledger::interval_after(timeline.sampled), {}, timeline.now};
    if (timeline.series == 0) {
      result.samples.resize(timeline.sampled / result.interval);
      return result;
    }
    const auto stored = view_.get<ledger::Series>(timeline.series);
    result.interval = std::max(stored.interval, ledger::kFirstInterval);
    for (size_t i = 0; i < std::min<uint64_t>(stored.filled, ledger::kSamples); ++i) {
      result.samples.push_back({stored.counts.at(i), stored.bytes.at(i)});
    }
    return result;
  }

  std::optional<StackIndex> optional_stack(Id id) { return id == 0 ? std::nullopt : std::optional(stack(id)); }

  StackIndex stack(Id id) {
    if (const auto known = stacks_.find(id); known != stacks_.end()) return known->second;
    const auto stored = view_.get<ledger::Stack>(id);
    Stack result;
    result.call = view_.text(stored.call);
    if (stored.native != 0) {
      const auto native = view_.get<ledger::NativeFrames>(stored.native);
      result.truncated = native.cut != ledger::Cut::none;
      result.shortened = native.cut == ledger::Cut::past_limit;
      for (const auto& frame : view_.items<ledger::NativeFrames, ledger::NativeFrame>(stored.native, native.count)) {
        result.frames.push_back({module(static_cast<Id>(frame.module)), frame.address});
      }
    }
    if (stored.python != 0) {
      const auto python = view_.get<ledger::PythonFrames>(stored.python);
      if (python.cut == ledger::Cut::past_limit) result.truncated = result.shortened = true;
      for (const auto& frame : view_.items<ledger::PythonFrames, ledger::PythonFrame>(stored.python, python.count)) {
        result.python.push_back({view_.text(frame.file), view_.text(frame.function), frame.line, frame.entry != 0});
      }
    }
    process_.stacks.push_back(std::move(result));
    return stacks_[id] = static_cast<StackIndex>(process_.stacks.size() - 1);
  }

  int32_t module(Id id) {
    if (id == 0) return -1;
    if (const auto known = modules_.find(id); known != modules_.end()) return known->second;
    const auto stored = view_.get<ledger::Module>(id);
    process_.modules.push_back({view_.text(stored.path), view_.text(stored.build_id)});
    return modules_[id] = static_cast<int32_t>(process_.modules.size() - 1);
  }

  const ledger::View& view_;
  uint32_t checkpoint_;
  Process process_;
  std::string marker_;
  std::unordered_map<Id, StackIndex> stacks_;
  std::unordered_map<Id, int32_t> modules_;
  std::unordered_map<Id, TestIndex> tests_;
  std::set<std::pair<Id, Id>> releases_;
  std::map<HoldingKey, Holding> holdings_;
  std::map<HoldingKey, uint64_t> before_checkpoint_;
  std::vector<ledger::Slot> handles_;
  std::vector<ledger::Slot> inside_handles_;
};

}  // namespace

Process read_own_ledger(std::span<const Bytes> pieces, const Identity& identity, uint32_t checkpoint) {
  Process process = ledger::read_records(ledger::View(pieces), checkpoint).process;
  process.identity = identity;
  return process;
}

}  // namespace gpuleak::record

gpuleak::ledger::Content gpuleak::ledger::read_records(const View& view, uint32_t checkpoint) {
  return record::Reader(view, checkpoint).read();
}
