// Recognises a stack that this thread has had before, without unwinding it.
//
// A stack is remembered by where it ends, with the place and value of each saved return address. If the innermost
// matches, that frame's size is known, so the next place is right too, and so on outward. A frame of varying size
// (alloca) breaks that chain, so its saved frame pointer is checked as well. None of that depends on the thread, so
// what one has remembered serves the next that gets its stack.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace gpuleak::stack {

class StackMemo {
 public:
  struct Word {
    const uintptr_t* place;
    uintptr_t value;
  };

  struct Pattern {
    std::vector<Word> words;              // by rising address; empty if this stack cannot be remembered
    std::vector<void*> return_addresses;  // from the caller of `frame`'s function outward
  };

  struct Entry {
    uint32_t frames = 0;
    // For the caller, who thereby saves a look-up: the latest call that was made with these frames, and that stack.
    uint32_t call = 0;
    uint32_t stack = 0;
    std::vector<Word> words;
  };

  // `frame` is __builtin_frame_address(0) of the function that wants its callers. Null if the stack is not known.
  __attribute__((no_sanitize("address", "thread"))) Entry* recall(const void* frame) {
    Set& set = sets_[set_of(frame)];
    for (size_t way = 0; way < kWays && set.frames[way] != nullptr; ++way) {
      if (set.frames[way] == frame && holds(set.entries[way].words)) return &set.entries[way];
    }
    return nullptr;
  }

  // Finding a pattern costs many unwinds, so it is only worth it for a stack that keeps coming back.
  bool worth_a_pattern(uint32_t stack);
  static Pattern find_pattern(const void* frame, size_t most_frames);
  void remember(const void* frame, uint32_t stack, std::vector<Word> words);
  void give_up(uint32_t stack);
  void clear();

 private:
  static constexpr size_t kWays = 8;
  static constexpr size_t kWordsPerStep = 4;  // a list is padded to a multiple of this

  struct Set {
    std::array<const void*, kWays> frames{};
    std::array<Entry, kWays> entries;
    size_t oldest = 0;
  };
  struct Misses {
    uint32_t stack = 0;
    int32_t count = 0;
    int32_t rival_misses = 0;
  };

  // In this order, each place is read only once it is known to lie in a live frame.
  __attribute__((no_sanitize("address", "thread"))) static bool holds(std::span<const Word> words) {
    const Word* const end = words.data() + words.size();
    for (const Word* step = words.data(); step != end; step += kWordsPerStep) {
      if (*step[0].place != step[0].value || *step[1].place != step[1].value || *step[2].place != step[2].value ||
          *step[3].place != step[3].value) {
        return false;
      }
    }
    return true;
  }

  static size_t set_of(const void* frame) { return (reinterpret_cast<uintptr_t>(frame) * 0x9e3779b97f4a7c15) >> 58; }
  Misses& misses_of(uint32_t stack) { return misses_[(stack * 0x9e3779b9U) >> 23]; }

  std::array<Set, 64> sets_;
  std::array<Misses, 512> misses_;
};

}  // namespace gpuleak::stack
