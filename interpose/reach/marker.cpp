#include "interpose/reach/marker.h"

#include <utility>

namespace gpuleak::reach {

Marker::Marker(Memory& memory, Heap& heap, std::span<Target> targets)
    : memory_(memory), heap_(heap), bounds_(heap.bounds()), unfound_(targets.size()) {
  for (Target& target : targets) entries_.push_back({&target, 0});
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.target->range.start; });
  uintptr_t end = 0;
  for (Entry& entry : entries_) {
    entry.end_so_far = end = std::max(end, entry.target->range.end);
    bounds_ = {std::min(bounds_.start, entry.target->range.start), std::max(bounds_.end, end)};
  }
}

bool Marker::find_targets(uintptr_t value, const Step& step) {
  if (value >= entries_.back().end_so_far) return false;
  bool found = false;
  auto entry = std::ranges::upper_bound(entries_, value, {}, [](const Entry& one) { return one.target->range.start; });
  while (entry != entries_.begin() && (--entry)->end_so_far > value) {
    Target& target = *entry->target;
    if (!target.range.contains(value)) continue;
    found = true;
    if (target.found_from) continue;
    target.found_from = *step.start;
    target.through_blocks_in_use = step.through_blocks_in_use;
    --unfound_;
    if (target.may_hold_pointers) other_memory_.push_back({target.range, step.start, false});
  }
  return found;
}

void Marker::follow_steps(std::vector<Step> steps, bool other_memory_too) {
  constexpr size_t kStepsBetweenClocks = 256;
  std::vector<uintptr_t> candidates;
  size_t taken = 0;
  for (; !steps.empty(); steps = std::exchange(next_, {})) {
    // In this order each page is read once for each level.
    std::ranges::sort(steps, {}, [](const Step& step) { return step.range.start; });
    for (const Step& step : steps) {
      if (unfound_ == 0) return;
      if (++taken % kStepsBetweenClocks == 0) memory_.check_time();
      memory_.for_each_run(step.range, [&](std::span<const uintptr_t> words) {
        // Taking a block may read memory, which displaces these words.
        candidates.clear();
        for (const uintptr_t word : words) {
          if (bounds_.contains(word)) candidates.push_back(word);
        }
        for (const uintptr_t value : candidates) {
          if (find_targets(value, step)) continue;
          const std::optional<Block> block = heap_.take(value);
          if (!block) continue;
          (block->from_malloc ? next_ : other_memory_)
              .push_back({block->range, step.start, step.through_blocks_in_use && block->from_malloc});
        }
      });
    }
    if (other_memory_too) {
      next_.insert(next_.end(), other_memory_.begin(), other_memory_.end());
      other_memory_.clear();
    }
  }
}

void Marker::follow(const std::vector<Start>& starts) {
  std::vector<Step> steps;
  steps.reserve(starts.size());
  for (const Start& start : starts) steps.push_back({start.range, &start, true});
  follow_steps(std::move(steps), false);
}

void Marker::follow_other_memory() { follow_steps(std::exchange(other_memory_, {}), true); }

}  // namespace gpuleak::reach
