// Recognises a stack that this thread has had before, without unwinding it.
//
// A stack is remembered by where it ends, with the place and value of each saved return address. If the innermost
// matches, that frame's size is known, so the next place is right too, and so on outward. A frame of varying size
// (alloca) breaks that chain, so its saved frame pointer is checked as well.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace gpuleak::stack {

class StackMemo {
 public:
  struct Check {
    const uintptr_t* place;
    uintptr_t value;
  };

  struct Lesson {
    std::vector<Check> checks;            // by rising address; empty if this stack cannot be remembered
    std::vector<void*> return_addresses;  // from the caller of `frame`'s function outward
  };

  // `frame` is __builtin_frame_address(0) of the function that wants its callers. 0 if the stack is not known.
  [[gnu::no_sanitize("address", "thread")]] uint32_t recall(const void* frame) const {
    for (const Entry& entry : sets_[set_of(frame)].entries) {
      if (entry.frame != frame) continue;
      // In this order, each place is read only once it is known to lie in a live frame.
      const Check* check = entry.checks.data();
      const Check* const end = check + entry.checks.size();
      while (check != end && *check->place == check->value) ++check;
      if (check == end) return entry.stack;
    }
    return 0;
  }

  // Studying costs many unwinds, so it is only worth it for a stack that keeps coming back.
  bool worth_studying(uint32_t stack);
  static Lesson study(const void* frame, size_t most_frames);
  void remember(const void* frame, uint32_t stack, std::vector<Check> checks);
  void give_up(uint32_t stack);
  void clear();

 private:
  struct Entry {
    const void* frame = nullptr;
    uint32_t stack = 0;
    std::vector<Check> checks;
  };
  struct Set {
    std::array<Entry, 8> entries;
    size_t oldest = 0;
  };
  struct Misses {
    uint32_t stack = 0;
    int32_t count = 0;
  };

  static size_t set_of(const void* frame) { return (reinterpret_cast<uintptr_t>(frame) * 0x9e3779b97f4a7c15) >> 58; }
  Misses& misses_of(uint32_t stack) { return misses_[(stack * 0x9e3779b9U) >> 23]; }

  std::array<Set, 64> sets_;
  std::array<Misses, 512> misses_;
};

}  // namespace gpuleak::stack
