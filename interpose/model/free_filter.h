// Tells libc's free, in a load or two, that a block is of no interest. A false "maybe" only costs time.
#pragma once
#include <array>
#include <atomic>
#include <cstdint>

namespace gpuleak::model {

class FreeFilter {
 public:
  // Memory that is not the heap's: only this very pointer matters.
  void count_pointer(uint64_t address, int change) {
    count(any_, change);
    count(counts_[place_of(address)], change);
  }
  // A range that may lie anywhere inside a block of the heap.
  void count_range(uint64_t start, int change) {
    count_pointer(start / kPage, change);
    count(ranges_, change);
  }

  bool any() const { return is_set(any_); }
  bool any_range() const { return is_set(ranges_); }
  bool may_be_pointer(uint64_t address) const { return is_set(counts_[place_of(address)]); }
  bool may_hold_range(uint64_t start, uint64_t bytes) const {
    constexpr uint64_t kMostPages = 64;
    if (bytes > kMostPages * kPage) return true;
    for (uint64_t page = start / kPage; page <= (start + bytes) / kPage; ++page) {
      if (may_be_pointer(page)) return true;
    }
    return false;
  }

 private:
  static constexpr uint64_t kPage = 4096;
  static constexpr int kBits = 15;

  static size_t place_of(uint64_t value) { return (value * 0x9e3779b97f4a7c15) >> (64 - kBits); }
  static bool is_set(const auto& counter) { return counter.load(std::memory_order_relaxed) != 0; }
  template <class Count>
  static void count(std::atomic<Count>& counter, int change) {
    counter.fetch_add(static_cast<Count>(change), std::memory_order_relaxed);
  }

  std::atomic<uint32_t> any_{0};
  std::atomic<uint32_t> ranges_{0};
  alignas(64) std::array<std::atomic<uint16_t>, 1 << kBits> counts_{};
};

// Not the recorder's, since free is called at any time and must not follow pointers.
inline constinit FreeFilter free_filter;

}  // namespace gpuleak::model
