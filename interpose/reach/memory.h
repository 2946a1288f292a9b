// The process's memory as the search sees it: no read can fault, and none is made after the time is up.
#pragma once
#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "interpose/system/memory_file.h"

namespace gpuleak::reach {

constexpr size_t kWord = sizeof(uintptr_t);

struct Range {
  uintptr_t start = 0;
  uintptr_t end = 0;

  size_t size() const { return end - start; }
  bool contains(uintptr_t address) const { return address - start < size(); }
};

// The item around an address, of a list that is sorted by `range` and has no overlaps. Null if there is none.
template <class Item>
Item* item_around(std::vector<Item>& items, uintptr_t address) {
  const auto after = std::ranges::upper_bound(items, address, {}, [](const Item& item) { return item.range.start; });
  return after != items.begin() && std::prev(after)->range.contains(address) ? &*std::prev(after) : nullptr;
}

struct Mapping {
  Range range;
  bool anonymous = false;    // and private, readable and writable
  bool above_guard = false;  // as a thread's stack is
};

// Those that can be written, in order. Anonymous neighbours are joined.
std::vector<Mapping> read_mappings();

// The number after a field's name, in a file like /proc/self/status; 0 if it has none.
uint64_t status_number(const std::string& status, const char* field);

struct OutOfTime {};

class Memory {
 public:
  // Its time limit counts from `start`, and follows the size of the heap unless one is given. That is the thread's
  // processor time, in nanoseconds, so that a busy machine does not change the verdict.
  Memory(uint64_t start, std::optional<uint64_t> limit);

  explicit operator bool() const { return static_cast<bool>(file_); }
  void count_waiting(uint64_t nanoseconds) { deadline_ -= std::min(deadline_, nanoseconds); }
  // The members below throw OutOfTime.
  void check_time() const;

  // 0 if it is not there.
  uintptr_t word(uintptr_t address) { return page_at(address)[address % kPage / kWord]; }
  // Pages that were never touched may be left out of these two.
  void for_each_page(Range range, const std::function<void(uintptr_t)>& visit) const;
  void for_each_run(Range range, const std::function<void(std::span<const uintptr_t>)>& visit);

  // It reads ahead only within the anonymous ones. What follows one may be the GPU's registers.
  void set_mappings(std::vector<Mapping> mappings) { mappings_ = std::move(mappings); }
  // What was read so far may have changed.
  void forget() { addresses_.fill(kNoPage); }

  static constexpr size_t kPage = 4096;

 private:
  // The kernel copies much faster between addresses that are aligned alike.
  struct alignas(kPage) Page : std::array<uintptr_t, kPage / kWord> {};
  static constexpr size_t kCachedPages = 128;
  static constexpr uintptr_t kNoPage = 1;

  const Page& page_at(uintptr_t address) {
    const size_t place = address / kPage % kCachedPages;
    if (addresses_[place] != address / kPage * kPage) load(address / kPage * kPage, place);
    return pages_[place];
  }
  void load(uintptr_t address, size_t place);
  size_t pages_to_read(uintptr_t address);

  system::MemoryFile file_;
  uint64_t deadline_ = 0;
  bool swapped_ = false;
  uintptr_t next_in_sequence_ = 0;
  std::vector<Mapping> mappings_;
  std::array<uintptr_t, kCachedPages> addresses_{};
  std::vector<Page> pages_{kCachedPages};
};

}  // namespace gpuleak::reach
