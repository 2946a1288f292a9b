// The few instructions that diverting a function needs, for x86-64 and arm64.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace gpuleak::hooks {

struct Code {
  std::array<uint8_t, 40> bytes{};
  size_t size = 0;

  void append(const void* more, size_t count) {
    std::memcpy(&bytes[size], more, count);
    size += count;
  }
  template <class... Values>
  Code& add(Values... values) {
    (append(&values, sizeof values), ...);
    return *this;
  }
};

// How far a near jump reaches, with room to spare.
extern const uintptr_t kNearRange;

Code near_jump(uintptr_t from, uintptr_t to);
Code far_jump(uintptr_t to);
// Puts `tag` in the first floating-point register, then jumps.
Code tagged_jump(const void* tag, const void* to);

// The length of the instruction, if it is one that prologues use and that works at any address; otherwise 0.
size_t movable_length(const uint8_t* instruction);

// Where the jump leads that results from changing only the function's first byte; 0 where there is no such jump.
uintptr_t punned_target(const uint8_t* function);

}  // namespace gpuleak::hooks
