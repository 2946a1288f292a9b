// Stores each distinct stack once, and only so many of them. Safe to call from any thread.
//
// A stack is never dropped, since anything may refer to it. Past the limit, the first path to each place is still
// stored whole, and the others share its innermost frames. Those get fewer as the places get more.
#pragma once
#include <map>
#include <optional>

#include "interpose/ledger/ledger.h"

namespace gpuleak::stack {

using ledger::Id;

constexpr uint32_t kUsualStackLimit = 250'000;

template <class Frame>
std::string_view key_of(std::span<const Frame> frames) {
  return {reinterpret_cast<const char*>(frames.data()), frames.size_bytes()};
}

class StackStore {
 public:
  using Parts = std::array<Id, 3>;  // the call, its native frames and its Python frames
  struct Limit {
    uint32_t stacks;
    std::function<uint64_t()> live_resources;  // each allows one more
  };

  StackStore(ledger::Ledger& ledger, Limit limit) : ledger_(ledger), limit_(std::move(limit)) {}

  Id frames(std::span<const ledger::NativeFrame> frames, bool truncated);
  Id frames(std::span<const ledger::PythonFrame> frames, bool truncated);
  Id stack(const Parts& parts);

 private:
  using Lists = std::unordered_map<std::string_view, Id>;

  // The caller of these holds the lock.
  template <class Record, class Frame>
  Id intern(std::span<const Frame> frames, bool truncated);
  template <class Record, class Frame>
  Id find_or_add(Lists& lists, std::span<const Frame> frames, ledger::Cut cut);
  template <class Record, class Frame>
  Id shorten(Id frames, size_t depth);
  Id add(const Parts& parts);
  // Nothing while there is room for all of a stack's frames.
  std::optional<size_t> depth_to_keep();

  ledger::Ledger& ledger_;
  const Limit limit_;
  std::mutex mutex_;
  Lists whole_lists_;
  Lists short_lists_;
  std::map<Parts, Id> stacks_;
  size_t late_places_ = 0;  // that stacks have led to since the limit
};

}  // namespace gpuleak::stack
