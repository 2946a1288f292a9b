// The index by address of what the GPU's work can name, live or lately released. Safe to call from any thread.
// Its one lock is taken only for a range that is new to it, or to the asking thread.
#pragma once
#include <map>

#include "interpose/model/pieces.h"

namespace gpuleak::model {

struct Found {
  Block* block = nullptr;
  bool live = false;
  bool between_pieces = false;  // the block is a pool's, which has not handed this address out
};

// The CUDA allocation that a block is, or lies in.
inline Block& whole_of(Block& block) {
  const Piece* piece = as_piece(&block);
  Block* whole = piece != nullptr ? piece->whole() : nullptr;
  return whole != nullptr ? *whole : block;
}

// One thread's latest answers.
struct BlockCache {
  std::array<Block*, 256> large{};  // by 2 MiB page
  std::array<Block*, 256> small{};
  uint64_t gap_start = 0;
  uint64_t gap_end = 0;
  uint64_t gap_edition = 0;
};

class Blocks {
 public:
  // Textures and surfaces lie in the index too, above every address.
  static constexpr uint64_t address_of_number(Resource kind, uint64_t object) {
    constexpr uint64_t kNumber = 0xffff'ffff;
    return uint64_t{1} << 63 | uint64_t{kind == Resource::surface_object} << 62 | (object >> kObjectNumberBits) << 32 |
           (object & kNumber);
  }

  // `earlier` is what the same key had last, if anything. With `restored`, the resource's release failed.
  Block* add(Block* earlier, const Subject& subject, bool restored);
  void release(Block& block, Key key, Id stack, bool swept);
  // For a released one whose address has an owner that no hook saw.
  void forget(Block& block);

  Pieces& pieces() { return pieces_; }

  // A pool's piece, or else CUDA's allocation.
  [[gnu::always_inline]] Found find(BlockCache& cache, uint64_t address) {
    if (!is_within_bounds(address)) return {};
    return pieces_.any() ? find_among_pieces(cache, address) : find_anywhere(cache, address);
  }
  Found find_whole(BlockCache& cache, uint64_t address) {
    return is_within_bounds(address) ? find_anywhere(cache, address) : Found();
  }
  [[gnu::always_inline]] Found find_anywhere(BlockCache& cache, uint64_t address) {
    if (Block* block = large_place(cache, address); block != nullptr && block->is_live_at(address))
      return {block, true};
    if (Block* block = small_place(cache, address); block != nullptr && block->is_live_at(address))
      return {block, true};
    return search(cache, address);
  }
  // Another number than before, if a block has come or gone since anyone last asked.
  uint32_t changes() {
    uint32_t seen = changes_.load(std::memory_order_relaxed);
    if (seen % 2 == 1) [[unlikely]]
      changes_.compare_exchange_strong(seen, seen + 1, std::memory_order_relaxed);
    return (seen + 1) / 2;
  }
  // Whether a live block of this kind lies wholly inside the range.
  bool any_live_within(Resource kind, uint64_t start, uint64_t end);
  size_t size();

 private:
  using Index = std::map<uint64_t, Block*>;
  static constexpr size_t kReleasedKept = 4096;

  bool is_within_bounds(uint64_t address) const {
    return address >= lowest_.load(std::memory_order_relaxed) && address < highest_.load(std::memory_order_relaxed);
  }
  [[gnu::noinline]] Found find_among_pieces(BlockCache& cache, uint64_t address);
  // Values that are a power of two apart, as equal buffers are, get different places.
  static size_t place_of(uint64_t value) { return (value ^ value >> 8 ^ value >> 16 ^ value >> 24) % 256; }
  static Block*& large_place(BlockCache& cache, uint64_t address) { return cache.large[place_of(address >> 21)]; }
  static Block*& small_place(BlockCache& cache, uint64_t address) { return cache.small[place_of(address >> 8)]; }
  [[gnu::noinline]] Found search(BlockCache& cache, uint64_t address);
  [[gnu::noinline]] Block* insert(Subject subject, uint64_t start, uint64_t bytes);
  Index::iterator remove(Index::iterator entry);
  void remove_long_dead();
  void note_change();

  std::atomic<uint64_t> lowest_{UINT64_MAX};
  std::atomic<uint64_t> highest_{0};
  std::atomic<uint32_t> changes_{0};              // odd until it is asked for, so that a run of changes writes it once
  alignas(64) std::atomic<uint64_t> edition_{1};  // counts insertions
  system::SpinLock lock_;
  Index index_;
  size_t limit_ = kReleasedKept;
  std::deque<Block> all_;
  std::vector<Block*> spare_;
  Pieces pieces_;
};

}  // namespace gpuleak::model
