// The memory that a pointer can lead to: the blocks of glibc's heap that are in use, and other anonymous memory.
#pragma once
#include <optional>

#include "interpose/reach/memory.h"

namespace gpuleak::reach {

struct Block {
  Range range;
  bool from_malloc = true;  // otherwise nothing says which parts of it are in use
};

// Another thread changed the heap while it was walked, or the program has damaged it.
struct HeapUnreadable {};

class Heap {
 public:
  // `closed` is anonymous memory that is never entered: the zero-filled data of modules. So is any that holds one of
  // `thread_pointers`. Throws HeapUnreadable.
  Heap(Memory& memory, const std::vector<Mapping>& mappings, std::vector<Range> closed,
       std::vector<uintptr_t> thread_pointers);

  // No block lies outside it.
  Range bounds() const { return bounds_; }
  // The block around an address, the first time that it is asked for. It may read memory.
  std::optional<Block> take(uintptr_t address);

 private:
  class Bits {
   public:
    explicit Bits(size_t count) : words_(count / kBits + 1) {}
    bool has(size_t bit) const { return (words_[bit / kBits] >> bit % kBits & 1) != 0; }
    void fill(size_t first, size_t end, bool value);
    // There must be a bit that is set at or before `bit`, and one after it.
    std::pair<size_t, size_t> neighbours(size_t bit) const;

   private:
    static constexpr size_t kBits = 64;
    std::vector<uint64_t> words_;
  };

  // A stretch of chunks, with a bit for each 16 bytes of their contents.
  struct Arena {
    explicit Arena(Range range);
    Range range;
    Bits starts;
    Bits untaken;
  };
  struct Piece {
    Range range;
    bool from_malloc;
    bool taken;
  };
  // Large blocks have mappings of their own, which the kernel joins with any neighbours.
  struct Region {
    Range range;
    bool is_stack;
    std::vector<Piece> pieces{};  // found when it is first pointed to
  };

  void add_main_arena(const std::vector<Mapping>& mappings, std::vector<Range>& closed);
  void add_thread_arenas(const std::vector<Mapping>& mappings, std::vector<Range>& closed);
  void add_arena(Range range, const std::function<uintptr_t()>& end_now);
  bool walk(Arena& arena, uintptr_t chunk, uintptr_t end);
  void drop_fast_bins(uintptr_t state);
  void add_regions(const std::vector<Mapping>& mappings, std::vector<Range> closed);
  void survey(Region& region);
  bool is_foreign(uintptr_t block_end);

  Memory& memory_;
  std::vector<uintptr_t> thread_pointers_;
  uintptr_t cache_key_ = 0;
  std::vector<Arena> arenas_;
  std::vector<Region> regions_;
  Range bounds_{UINTPTR_MAX, 0};
};

}  // namespace gpuleak::reach
