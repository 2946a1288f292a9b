// The driver's heap and gpuleak's know every resource, and any live handle leads into the first. So their blocks carry
// a tag in their last word, by which the search knows to stay out.
#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gpuleak::reach {

// Call before the driver starts. It does nothing unless the heap is glibc's.
void tag_foreign_blocks();
inline constinit std::atomic<bool> driver_is_tagged{false};
inline bool foreign_blocks_are_tagged() { return driver_is_tagged.load(std::memory_order_relaxed); }

// The word before a block of glibc's has its size, with that word, and three flags.
inline size_t glibc_size_of(const void* block) {
  constexpr size_t kFlags = 7;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it is not the block's own, but it is there
  return (static_cast<const size_t*>(block)[-1] & ~kFlags) - sizeof(size_t);
}
// Of a block in use. 0 where the heap is not known to be glibc's.
inline size_t size_of_block(const void* block) { return foreign_blocks_are_tagged() ? glibc_size_of(block) : 0; }

constexpr uintptr_t tag_for(uintptr_t last_word) { return last_word ^ 0xd1b54a32d192ed03; }

}  // namespace gpuleak::reach
