#include "report/model/stored_stacks.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "report/format/format_error.h"

namespace gpuleak::report {
namespace {

Trace without_frames(Trace trace) {
  trace.frames = SharedFrames();
  return trace;
}

TraceRef checked_trace(Trace trace) {
  if (trace.site >= trace.frames.size()) throw FormatError("a call's \"site\" is not on its stack");
  return std::make_shared<const Trace>(std::move(trace));
}

struct CallHash {
  size_t operator()(const Trace& call) const { return std::hash<std::string>()(call.call) + call.site.value_or(0); }
};

template <class Item, class Hash>
uint32_t index_in(std::vector<Item>& table, std::unordered_map<Item, uint32_t, Hash>& indices, const Item& item) {
  const auto [entry, added] = indices.try_emplace(item, static_cast<uint32_t>(table.size()));
  if (added) table.push_back(item);
  return entry->second;
}

PackedPaths pack(std::span<const Path> paths) {
  PackedPaths packed;
  packed.paths.reserve(paths.size());
  std::unordered_map<Trace, uint32_t, CallHash> calls;
  std::unordered_map<Frame, uint32_t> frames;
  for (const Path& path : paths) {
    PackedPath& one = packed.paths.emplace_back();
    one.amounts = path;
    for (size_t i = 0; i < kEvents.size(); ++i) {
      const TraceRef& trace = path.stacks.*kEvents[i].trace;
      if (!trace) continue;
      one.calls.by_event[i] = index_in(packed.calls, calls, without_frames(*trace));
      std::vector<uint32_t>& stack = one.frames.by_event[i].emplace();
      for (const Frame& frame : trace->frames) stack.push_back(index_in(packed.frames, frames, frame));
    }
  }
  return packed;
}

template <class Item>
const Item& entry_of(const std::vector<Item>& table, std::optional<uint32_t> index) {
  if (!index || *index >= table.size()) throw FormatError("a path refers to a call or a frame that is not there");
  return table[*index];
}

void unpack(PackedPaths packed, std::vector<Path>& paths) {
  std::vector<SharedFrames::Ref> frames;
  frames.reserve(packed.frames.size());
  for (Frame& frame : packed.frames) frames.push_back(std::make_shared<Frame>(std::move(frame)));
  paths.reserve(paths.size() + packed.paths.size());
  for (PackedPath& one : packed.paths) {
    Path& path = paths.emplace_back(std::move(one.amounts));
    for (size_t i = 0; i < kEvents.size(); ++i) {
      const std::optional<std::vector<uint32_t>>& indices = one.frames.by_event[i];
      if (!indices) continue;
      std::vector<SharedFrames::Ref> stack;
      stack.reserve(indices->size());
      for (const uint32_t index : *indices) stack.push_back(entry_of(frames, index));
      Trace trace = entry_of(packed.calls, one.calls.by_event[i]);
      trace.frames = SharedFrames(std::move(stack));
      path.stacks.*kEvents[i].trace = checked_trace(std::move(trace));
    }
  }
}

}  // namespace

StoredStacks to_stored(const Stacks& stacks) {
  StoredStacks stored;
  for (size_t i = 0; i < kEvents.size(); ++i) {
    const TraceRef& trace = stacks.*kEvents[i].trace;
    if (!trace) continue;
    stored.calls.by_event[i] = without_frames(*trace);
    stored.frames.by_event[i].emplace(trace->frames.begin(), trace->frames.end());
  }
  return stored;
}

Stacks from_stored(StoredStacks stored) {
  Stacks stacks;
  for (size_t i = 0; i < kEvents.size(); ++i) {
    if (!stored.frames.by_event[i]) continue;
    Trace trace = std::move(stored.calls.by_event[i]).value_or(Trace());
    trace.frames = std::move(*stored.frames.by_event[i]);
    stacks.*kEvents[i].trace = checked_trace(std::move(trace));
  }
  return stacks;
}

StoredPaths to_stored(const std::vector<Path>& paths) {
  if (paths.size() <= kMostPathsInFull) return {paths, std::nullopt};
  return {{paths.begin(), paths.begin() + kMostPathsInFull}, pack(std::span(paths).subspan(kMostPathsInFull))};
}

std::vector<Path> from_stored(StoredPaths stored) {
  if (stored.more) unpack(std::move(*stored.more), stored.in_full);
  return std::move(stored.in_full);
}

}  // namespace gpuleak::report
