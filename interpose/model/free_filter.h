// Tells libc's free, in a few loads, that a block is of no interest. A false "maybe" only costs time.
#pragma once
#include <array>
#include <atomic>
#include <cstdint>

namespace gpuleak::model {

class FreeFilter {
 public:
  // Memory that is not the heap's: only this very pointer matters.
  void count_pointer(uint64_t address, int change) {
    pointers_.include(address);
    count(counts_[place_of(address)], change);
  }
  // A range that may lie anywhere inside a block of the heap.
  void count_range(uint64_t start, uint64_t bytes, int change) {
    range_starts_.include(start);
    range_sizes_.include(bytes);
    for (int bits = kFinestBits; bits <= kCoarsestBits; bits += kBitsBetween)
      count(counts_[place_of(start >> bits)], change);
    count(ranges_, change);
  }

  bool any_range() const { return is_set(ranges_); }
  // The table is seldom in the cache, so these two ask it last.
  bool may_be_pointer(uint64_t address) const {
    constexpr uint64_t kLeastAlignment = 256;
    return pointers_.meet(address, address) && address % kLeastAlignment == 0 && is_set(counts_[place_of(address)]);
  }
  // `bytes` is 0 if it is not known.
  bool may_hold_range(uint64_t start, uint64_t bytes) const {
    if ((bytes != 0 && !range_sizes_.meet(0, bytes)) || !range_starts_.meet(start, start + bytes)) return false;
    // The finest granules of which it covers only a few.
    int bits = kFinestBits;
    while (bytes >> bits >> kBitsBetween != 0 && bits < kCoarsestBits) bits += kBitsBetween;
    for (uint64_t granule = start >> bits; granule <= (start + bytes) >> bits; ++granule) {
      if (is_set(counts_[place_of(granule)])) return true;
    }
    return false;
  }

 private:
  static constexpr int kFinestBits = 6;
  static constexpr int kBitsBetween = 2;
  static constexpr int kCoarsestBits = 28;
  static constexpr int kTableBits = 15;

  // Of every value that was ever included.
  class Bounds {
   public:
    void include(uint64_t value) {
      raise(highest_, value);
      raise(inverse_lowest_, ~value);
    }
    bool meet(uint64_t first, uint64_t last) const {
      return ~last <= inverse_lowest_.load(std::memory_order_relaxed) &&
             first <= highest_.load(std::memory_order_relaxed);
    }

   private:
    static void raise(std::atomic<uint64_t>& bound, uint64_t value) {
      uint64_t known = bound;
      while (known < value && !bound.compare_exchange_weak(known, value)) continue;
    }

    std::atomic<uint64_t> inverse_lowest_{0};  // so that all starts as zero, and takes no room in the file
    std::atomic<uint64_t> highest_{0};
  };

  static size_t place_of(uint64_t value) { return (value * 0x9e3779b97f4a7c15) >> (64 - kTableBits); }
  static bool is_set(const auto& counter) { return counter.load(std::memory_order_relaxed) != 0; }
  template <class Count>
  static void count(std::atomic<Count>& counter, int change) {
    counter.fetch_add(static_cast<Count>(change), std::memory_order_relaxed);
  }

  Bounds pointers_;
  Bounds range_starts_;
  Bounds range_sizes_;
  std::atomic<uint32_t> ranges_{0};
  alignas(64) std::array<std::atomic<uint16_t>, 1 << kTableBits> counts_{};
};

// Not the recorder's, since free is called at any time and must not follow pointers.
inline constinit FreeFilter free_filter;

}  // namespace gpuleak::model
