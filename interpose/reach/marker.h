// Follows pointers from the roots, and notes which resources they lead to. Any word counts as a pointer.
#pragma once
#include "interpose/reach/heap.h"
#include "interpose/reach/roots.h"

namespace gpuleak::reach {

struct Target {
  Range range;  // the values that refer to it
  bool may_hold_pointers = false;
  std::optional<Start> found_from{};
  bool through_blocks_in_use = false;
};

class Marker {
 public:
  // `targets` must outlive this.
  Marker(Memory& memory, Heap& heap, std::span<Target> targets);

  // Through malloc's blocks alone. A target belongs to the first call that finds it, and there to the nearest start,
  // which must outlive this.
  void follow(const std::vector<Start>& starts);
  // Goes on through the other memory that was pointed to, as Python's objects lie in.
  void follow_other_memory();

 private:
  struct Step {
    Range range;
    const Start* start;
    bool through_blocks_in_use;
  };
  struct Entry {
    Target* target;
    uintptr_t end_so_far;  // ranges can overlap, as a reservation and its mappings do
  };

  void follow_steps(std::vector<Step> steps, bool other_memory_too);
  // True if it refers to any.
  bool find_targets(uintptr_t value, const Step& step);

  Memory& memory_;
  Heap& heap_;
  std::vector<Entry> entries_;  // by their start
  Range bounds_;
  size_t unfound_;
  std::vector<Step> next_;
  std::vector<Step> other_memory_;
};

}  // namespace gpuleak::reach
