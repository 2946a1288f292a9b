// The index by address of what pools have handed out, live or lately taken back. Safe to call from any thread.
#pragma once
#include <map>
#include <memory_resource>
#include <set>

#include "interpose/model/block.h"

namespace gpuleak::model {

// What a pool says of a piece that it hands out.
struct Cut {
  uint64_t pool = 0;  // tells it from a pool that it lies in
  // A framework's own code goes on using what it has just released, and relies on the stream's order for that.
  bool by_framework = false;
  bool in_capture = false;     // its memory is then set aside for the graph
  bool in_one_stream = false;  // the process has used no other so far
};

// Work on a released piece that was not known to be done when its memory was handed out again.
struct FormerUse {
  Subject piece;
  Access access;
};

class Piece : public Block {
 public:
  // Null once the CUDA allocation around it is gone.
  Block* whole() const {
    Block* block = whole_.load(std::memory_order_relaxed);
    return block != nullptr && block->version() == whole_version_.load(std::memory_order_relaxed) ? block : nullptr;
  }
  bool by_framework() const { return by_framework_.load(std::memory_order_relaxed); }
  bool in_one_stream() const { return in_one_stream_.load(std::memory_order_relaxed); }
  bool in_capture() const { return in_capture_.load(std::memory_order_relaxed); }

  void note_queue(const Queue& queue, Moment moment) {
    if (first_use() == 0) first_use_.store(moment, std::memory_order_relaxed);
    if (queue.facts().stream.kind != StreamKind::legacy) left_default_stream_.store(true, std::memory_order_relaxed);
  }
  Moment first_use() const { return first_use_.load(std::memory_order_relaxed); }
  // Whether a fault could come of its release, which is then worth a stack.
  bool may_be_missed() const { return left_default_stream_.load(std::memory_order_relaxed) || has_life(); }

  bool has_former_uses() const { return has_former_uses_.load(std::memory_order_relaxed); }
  std::vector<FormerUse> take_former_uses();

 private:
  friend class Pieces;

  // In this order all but the last member lie in two cache lines.
  std::atomic<bool> by_framework_{false};
  std::atomic<bool> in_capture_{false};
  std::atomic<bool> in_one_stream_{false};
  std::atomic<bool> left_default_stream_{false};
  std::atomic<bool> has_former_uses_{false};
  std::atomic<uint32_t> whole_version_{0};
  std::atomic<Block*> whole_{nullptr};
  std::atomic<Moment> first_use_{0};
  uint64_t pool_ = 0;
  std::pmr::map<uint64_t, Piece*>::iterator entry_;  // while it has bytes
  std::vector<FormerUse> former_uses_;
};

inline Piece* as_piece(Block* block) {
  return block != nullptr && is_in_pool(block->resource()) ? static_cast<Piece*>(block) : nullptr;
}

class Pieces {
 public:
  // A live piece that has left the index.
  struct Ended {
    Key key;
    bool is_lost;          // its pool's memory went with it still in use
    bool is_slab = false;  // another pool cuts its pieces from it
  };
  static constexpr uint64_t kAnyPool = 0;

  bool any() const { return any_.load(std::memory_order_relaxed); }
  // The live one that was lately met at this address, if any. It takes no lock.
  Piece* recent(uint64_t address) const {
    Piece* piece = recent_[place_of(address)].load(std::memory_order_acquire);
    return piece != nullptr && piece->is_live_at(address) && piece->whole() != nullptr ? piece : nullptr;
  }
  // These two let the fetch of the piece that was here overlap other work: first of its entry, then of itself.
  void expect_soon(uint64_t address) const { __builtin_prefetch(&recent_[place_of(address)], 1); }
  void expect(uint64_t address) const {
    const auto* piece = reinterpret_cast<const char*>(recent_[place_of(address)].load(std::memory_order_relaxed));
    if (piece == nullptr) return;
    __builtin_prefetch(piece, 1);
    __builtin_prefetch(piece + 64, 1);
  }
  // Live or not; null if there is none around this address.
  Piece* search(uint64_t address);

  // It displaces those that it overlaps, and adds the live ones to `ended`.
  void add(const Subject& subject, const Cut& cut, Block& whole, Order& order, std::vector<Ended>& ended);
  // The live one of this pool that begins here.
  Piece* find_live(uint64_t pool, uint64_t address);
  static void release(Piece& piece, Id stack);
  // False if it would overlap another that is live.
  bool resize(Piece& piece, uint64_t bytes);
  // True if this was a piece from which another pool has cut its own. Those that are still live are added to `ended`.
  bool release_slab(uint64_t pool, uint64_t address, std::vector<Ended>& ended);
  // Such pieces that have not gone back, though all that was cut from them has.
  std::vector<Subject> empty_slabs();
  void keep_slab(uint64_t address);
  void remove_pool(uint64_t pool, bool are_lost, std::vector<Ended>& ended);

 private:
  using Index = std::pmr::map<uint64_t, Piece*>;
  struct Slab {
    uint64_t pool;
    uint64_t end;
    Subject piece;
    bool is_kept = false;
  };
  static constexpr int kRecentBits = 12;
  static constexpr size_t kReleasedKept = 16'384;

  static size_t place_of(uint64_t address) { return ((address >> 8) * 0x9e3779b97f4a7c15) >> (64 - kRecentBits); }
  // The caller of the rest holds the lock.
  Index::iterator first_overlap(uint64_t address);
  void displace(Piece& piece, const Subject& successor, uint64_t pool, Order& order, std::vector<Ended>& ended);
  void inherit(const FormerUse& use, Order& order);
  Index::iterator remove(Index::iterator entry);
  void remove_released();

  alignas(64) std::atomic<bool> any_{false};
  alignas(64) system::SpinLock lock_;
  std::pmr::unsynchronized_pool_resource nodes_{std::pmr::new_delete_resource()};
  Index index_{&nodes_};
  size_t limit_ = kReleasedKept;
  std::multimap<uint64_t, Slab> slabs_;
  std::vector<FormerUse> inherited_;  // by the piece that is being added
  std::deque<Piece> all_;
  std::vector<Piece*> spare_;
  std::array<std::atomic<Piece*>, size_t{1} << kRecentBits> recent_{};
};

}  // namespace gpuleak::model
