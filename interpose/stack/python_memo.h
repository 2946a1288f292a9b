// Recognises a stack with Python frames at one look, since a framework takes one for each tensor. By then the program
// has pushed all of this out of the nearest caches, so it reads as few places as it can.
//
// The Python frames' positions and the stack's depth pick the few stacks that it can be. One is confirmed by the return
// addresses outside the interpreter, whose own frames no report shows, and by the age of the code that is not an
// installed package's, since exec and notebooks put new code at old addresses.
#pragma once
#include <vector>

#include "interpose/stack/python_frames.h"
#include "interpose/stack/stack_memo.h"

namespace gpuleak::stack {

class PythonMemo {
 public:
  struct Place {
    uint64_t key;       // stands for the call, the Python frames and the depth
    const void* frame;  // as for StackMemo
    const python::Interpreter* interpreter;
    std::span<const void* const> codes;
  };

  // 0 if the stack is not known.
  uint32_t recall(const Place& place);
  // `words` have just been found to hold.
  void remember(const Place& place, std::span<const StackMemo::Word> words,
                std::pair<uintptr_t, uintptr_t> interpreters_code, uint32_t stack);

 private:
  struct alignas(64) Entry {
    uint64_t key = 0;
    uint64_t digest = 0;
    uint32_t stack = 0;
    uint16_t same_set = 0;   // another entry, or 0
    uint16_t successor = 0;  // the entry that was needed next, last time
    uint8_t word_count = 0;
    uint8_t code_count = 0;
    std::array<uint16_t, 115> places{};  // offsets in words from the frame, then indices into the codes
  };
  static constexpr int kSetBits = 12;
  static constexpr size_t kMostEntries = 8192;

  static size_t set_of(uint64_t key) { return (key * 0x9e3779b97f4a7c15) >> (64 - kSetBits); }
  static uint64_t digest_of(const Entry& entry, const Place& place);

  uint16_t latest_ = 0;
  std::vector<Entry> entries_{1};  // the first is none
  std::array<uint16_t, size_t{1} << kSetBits> sets_{};
};

}  // namespace gpuleak::stack
