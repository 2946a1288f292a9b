// The machine code that every hooked call enters by: one stub for each lane of each row, in the table's order.
#pragma once
#include <cstddef>
#include <cstdint>

extern "C" [[gnu::visibility("hidden")]] char gpuleak_stubs[];

namespace gpuleak::hooks {

constexpr size_t kStubSize = 64;

// A stub tells the hook its lane in the first floating-point register, which no hooked function uses.
using LaneTag = double;

inline void* stub(size_t number) { return gpuleak_stubs + number * kStubSize; }

}  // namespace gpuleak::hooks
