#include "interpose/model/heap_operands.h"

#include <algorithm>

#include "interpose/model/free_filter.h"

namespace gpuleak::model {

std::shared_ptr<Life> HeapOperands::watch(const Subject& subject) {
  std::shared_ptr<Life> life(new Life{.subject = subject}, [this](Life* unnamed) {
    const std::unique_ptr<Life> owner(unnamed);
    const std::lock_guard lock(mutex_);
    const auto [first, last] = watched_.equal_range(unnamed->subject.address);
    const auto entry = std::find_if(first, last, [&](const auto& one) { return one.second == unnamed; });
    if (entry == last) return;
    if (!unnamed->ended) free_filter.count_range(entry->first, unnamed->subject.bytes, -1);
    watched_.erase(entry);
  });
  const std::lock_guard lock(mutex_);
  watched_.emplace(subject.address, life.get());
  free_filter.count_range(subject.address, subject.bytes, 1);
  return life;
}

bool HeapOperands::any_inside(uint64_t start, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  return next_inside(watched_.lower_bound(start), start, bytes) != watched_.end();
}

void HeapOperands::free(uint64_t start, uint64_t bytes, Id stack) {
  const std::lock_guard lock(mutex_);
  auto entry = watched_.lower_bound(start);
  while ((entry = next_inside(entry, start, bytes)) != watched_.end()) {
    entry->second->released = stack;
    entry->second->ended = true;
    free_filter.count_range(entry->first, entry->second->subject.bytes, -1);
    ++entry;
  }
}

void HeapOperands::give_anew(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = watched_.equal_range(address);
  for (auto entry = first; entry != last; ++entry) entry->second->given_anew = entry->second->ended.load();
}

HeapOperands::Watched::iterator HeapOperands::next_inside(Watched::iterator from, uint64_t start, uint64_t bytes) {
  for (; from != watched_.end() && from->first <= start + bytes; ++from) {
    const Life& life = *from->second;
    if (!life.ended && lies_in_block(from->first, from->first + life.subject.bytes, start, bytes)) return from;
  }
  return watched_.end();
}

}  // namespace gpuleak::model
