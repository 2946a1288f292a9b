#include "interpose/stack/stack_memo.h"

#include <unwind.h>

#include <algorithm>

#include "interpose/loader/fork_gate.h"
#include "interpose/loader/modules.h"

namespace gpuleak::stack {
namespace {

constexpr int32_t kMissesBeforePattern = 16;

#if defined(__x86_64__)
struct Frame {
  uintptr_t address;        // where it will resume
  const uintptr_t* bottom;  // its stack pointer; the return address lies just below
  uintptr_t frame_pointer;
};

struct Walk {
  const uintptr_t* first_bottom;
  std::vector<Frame> frames;  // with room reserved
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  constexpr int kRbp = 6;
  Walk& walk = *static_cast<Walk*>(data);
  const auto* bottom = reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context));
  if (walk.frames.empty() && bottom != walk.first_bottom) return _URC_NO_REASON;
  const uintptr_t address = _Unwind_GetIP(context);
  if (address == 0 || walk.frames.size() == walk.frames.capacity()) return _URC_END_OF_STACK;
  walk.frames.push_back({address, bottom, _Unwind_GetGR(context, kRbp)});
  return _URC_NO_REASON;
}

// Frame `index` may find its caller through rbp. That value was pushed by the nearest callee that changed rbp, among
// the registers that follow its return address.
__attribute__((no_sanitize("address", "thread"))) bool add_frame_pointer(std::span<const Frame> frames, size_t index,
                                                                         std::vector<StackMemo::Word>& words) {
  constexpr ptrdiff_t kSavedRegisters = 8;
  const uintptr_t value = frames[index].frame_pointer;
  size_t saver = index;  // the frame whose callee saved it
  while (saver > 0 && frames[saver - 1].frame_pointer == value) --saver;
  const size_t before = words.size();
  // Callees further out may have saved it without changing it yet, and it is their copy that will be restored.
  for (size_t caller = saver; caller <= index; ++caller) {
    const uintptr_t* top = frames[caller].bottom - 1;
    const uintptr_t* lowest = caller == 0 ? top - 1 : std::max(frames[caller - 1].bottom, top - kSavedRegisters);
    for (const uintptr_t* place = lowest; place < top; ++place) {
      if (*place == value) words.push_back({place, value});
    }
  }
  return words.size() > before;
}
#endif

}  // namespace

bool StackMemo::worth_a_pattern(uint32_t stack) {
  Misses& misses = misses_of(stack);
  if (misses.stack != stack) {
    // Two stacks that take turns must not keep displacing each other.
    if (misses.count != 0 && ++misses.rival_misses < 2 * kMissesBeforePattern) return false;
    misses = {stack, 0, 0};
  }
  if (++misses.count < kMissesBeforePattern) return false;
  misses.count = 0;
  return true;
}

void StackMemo::give_up(uint32_t stack) { misses_of(stack) = {stack, INT32_MIN, 0}; }

__attribute__((no_sanitize("address", "thread"))) StackMemo::Pattern StackMemo::find_pattern(
    [[maybe_unused]] const void* frame, [[maybe_unused]] size_t most_frames) {
  Pattern pattern;
#if defined(__x86_64__)
  // The search for saved frame pointers reads words that were never set.
  if (loader::under_valgrind()) return pattern;
  Walk walk{static_cast<const uintptr_t*>(frame) + 2, {}};
  walk.frames.reserve(most_frames);
  {
    const loader::ForkGate::Pass pass;
    _Unwind_Backtrace(add_frame, &walk);
  }
  const std::span<const Frame> frames = walk.frames;
  for (size_t i = 0; i < frames.size(); ++i) {
    const Frame& current = frames[i];
    // Signal frames and switched stacks do not follow the pattern.
    if ((i > 0 && current.bottom <= frames[i - 1].bottom) || current.bottom[-1] != current.address) return {};
    pattern.words.push_back({current.bottom - 1, current.address});
    pattern.return_addresses.push_back(reinterpret_cast<void*>(current.address));
    const auto* pointer = reinterpret_cast<const uintptr_t*>(current.frame_pointer);
    const bool may_vary = i + 1 < frames.size() && pointer >= current.bottom && pointer < frames[i + 1].bottom;
    if (may_vary && !add_frame_pointer(frames, i, pattern.words)) return {};
  }
  std::ranges::sort(pattern.words, {}, &Word::place);
#endif
  return pattern;
}

void StackMemo::remember(const void* frame, uint32_t stack, std::vector<Word> words) {
  Set& set = sets_[set_of(frame)];
  while (words.size() % kWordsPerStep != 0) words.push_back(words.back());
  const size_t way = set.oldest++ % kWays;
  set.frames[way] = frame;
  set.entries[way] = {.frames = stack, .words = std::move(words)};
}

void StackMemo::clear() {
  for (Set& set : sets_) set = {};
}

}  // namespace gpuleak::stack
