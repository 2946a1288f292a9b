#include "interpose/stack/stack_store.h"

#include <algorithm>

namespace gpuleak::stack {
namespace {

template <class Frame, class Record>
std::span<const Frame> frames_after(const Record& record) {
  return {reinterpret_cast<const Frame*>(&record + 1), record.count};
}

}  // namespace

Id StackStore::frames(std::span<const ledger::NativeFrame> frames, bool truncated) {
  const std::lock_guard lock(mutex_);
  return intern<ledger::NativeFrames>(frames, truncated);
}

Id StackStore::frames(std::span<const ledger::PythonFrame> frames, bool truncated) {
  const std::lock_guard lock(mutex_);
  return intern<ledger::PythonFrames>(frames, truncated);
}

Id StackStore::stack(const Parts& parts) {
  const std::lock_guard lock(mutex_);
  if (const auto known = stacks_.find(parts); known != stacks_.end()) return known->second;
  // Known lists of frames can be paired in many ways.
  if (const std::optional<size_t> depth = depth_to_keep()) {
    const Parts place{parts[0], shorten<ledger::NativeFrames, ledger::NativeFrame>(parts[1], *depth),
                      shorten<ledger::PythonFrames, ledger::PythonFrame>(parts[2], *depth)};
    if (const auto known = stacks_.find(place); known != stacks_.end()) return known->second;
    ++late_places_;
    if (place != parts) add(place);
  }
  return add(parts);
}

template <class Record, class Frame>
Id StackStore::intern(std::span<const Frame> frames, bool truncated) {
  const std::optional<size_t> depth = depth_to_keep();
  if (depth && frames.size() > *depth && !whole_lists_.contains(key_of(frames))) {
    const std::span<const Frame> place = frames.first(*depth);
    if (const auto known = short_lists_.find(key_of(place)); known != short_lists_.end()) return known->second;
    find_or_add<Record>(short_lists_, place, ledger::Cut::past_limit);
  }
  return find_or_add<Record>(whole_lists_, frames, truncated ? ledger::Cut::too_deep : ledger::Cut::none);
}

template <class Record, class Frame>
Id StackStore::find_or_add(Lists& lists, std::span<const Frame> frames, ledger::Cut cut) {
  if (const auto known = lists.find(key_of(frames)); known != lists.end()) return known->second;
  if (cut == ledger::Cut::past_limit) ledger::publish(ledger_.header().stack_limit, limit_.stacks);
  const auto stored = ledger_.append(Record{{}, static_cast<uint32_t>(frames.size()), cut}, std::as_bytes(frames));
  lists.emplace(key_of(frames_after<Frame>(*stored)), stored.id);
  return stored.id;
}

template <class Record, class Frame>
Id StackStore::shorten(Id frames, size_t depth) {
  if (frames == 0) return 0;
  const std::span<const Frame> all = frames_after<Frame>(ledger_.at<Record>(frames));
  return all.size() > depth ? find_or_add<Record>(short_lists_, all.first(depth), ledger::Cut::past_limit) : frames;
}

Id StackStore::add(const Parts& parts) {
  const Id id = ledger_.append(ledger::Stack{{}, parts[0], parts[1], parts[2]}).id;
  stacks_.emplace(parts, id);
  return id;
}

std::optional<size_t> StackStore::depth_to_keep() {
  constexpr auto kDepths = std::to_array<size_t>({16, 12, 8, 6, 5, 4, 2, 1});
  const uint64_t stored = std::max(stacks_.size(), whole_lists_.size());
  if (stored < limit_.stacks || stored < limit_.stacks + limit_.live_resources()) return std::nullopt;
  // A place takes two stacks, so all depths together add half the limit.
  const size_t places_for_each_depth = limit_.stacks / (4 * kDepths.size()) + 1;
  return kDepths[std::min(std::max(late_places_, short_lists_.size()) / places_for_each_depth, kDepths.size() - 1)];
}

}  // namespace gpuleak::stack
