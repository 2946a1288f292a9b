// The driver's heap and gpuleak's know every resource, and any live handle leads into the first. So their blocks carry
// a tag in their last word, by which the search knows to stay out.
#pragma once
#include <cstdint>

namespace gpuleak::reach {

// Call before the driver starts. It does nothing unless the heap is glibc's.
void tag_foreign_blocks();
bool foreign_blocks_are_tagged();

constexpr uintptr_t tag_for(uintptr_t last_word) { return last_word ^ 0xd1b54a32d192ed03; }

}  // namespace gpuleak::reach
