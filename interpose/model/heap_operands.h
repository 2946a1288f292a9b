// Host memory that graphs copy from or to, and that CUDA does not know. Each range is watched while a graph names it.
#pragma once
#include <map>

#include "interpose/model/block.h"

namespace gpuleak::model {

class HeapOperands {
 public:
  // `subject` has its range, and the stack that gave it to a graph.
  std::shared_ptr<Life> watch(const Subject& subject);
  // Of a block of the heap. With a size of 0, only ranges that begin at its start count.
  bool any_inside(uint64_t start, uint64_t bytes);
  void free(uint64_t start, uint64_t bytes, Id stack);
  // A node of some graph was given this address, so what was freed there may be no graph's any longer.
  void give_anew(uint64_t address);

 private:
  using Watched = std::multimap<uint64_t, Life*>;
  Watched::iterator next_inside(Watched::iterator from, uint64_t start, uint64_t bytes);

  std::mutex mutex_;
  Watched watched_;
};

// Whether a range lies in a block of the heap, whose size is 0 if it is not known.
constexpr bool lies_in_block(uint64_t start, uint64_t end, uint64_t block, uint64_t block_bytes) {
  return block_bytes == 0 ? start == block : start >= block && end <= block + block_bytes;
}

}  // namespace gpuleak::model
