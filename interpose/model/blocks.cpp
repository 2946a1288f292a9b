#include "interpose/model/blocks.h"

#include <algorithm>

namespace gpuleak::model {

Block* Blocks::add(Block* earlier, const Subject& subject, bool restored) {
  const bool is_number = is_numbered_by_context(subject.resource);
  const uint64_t start = is_number ? address_of_number(subject.resource, subject.address) : subject.address;
  const uint64_t bytes = is_number ? 1 : subject.bytes;
  if (bytes == 0) return nullptr;
  note_change();
  if (earlier != nullptr) {
    const std::lock_guard lock(earlier->lock_);
    if (!earlier->is_live() && earlier->start() == start && earlier->end() == start + bytes) {
      if (!restored) return earlier->begin(subject), earlier;
      if (earlier->rare_ && earlier->rare_->life) earlier->rare_->life->ended = false;
      return earlier->set_live(true), earlier;
    }
  }
  return insert(subject, start, bytes);
}

Block* Blocks::insert(Subject subject, uint64_t start, uint64_t bytes) {
  subject.address = start;
  subject.bytes = bytes;
  const uint64_t end = start + bytes;
  const std::lock_guard lock(lock_);
  if (index_.size() >= limit_) remove_long_dead();
  auto next = index_.upper_bound(subject.address);
  if (next != index_.begin() && std::prev(next)->second->end() > subject.address) --next;
  while (next != index_.end() && next->first < end) next = remove(next);
  if (spare_.empty()) spare_.push_back(&all_.emplace_back());
  Block& block = *spare_.back();
  index_.emplace_hint(next, subject.address, &block);
  spare_.pop_back();
  edition_.store(edition_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (!is_numbered_by_context(subject.resource)) {
    if (subject.address < lowest_) lowest_ = subject.address;
    if (end > highest_) highest_ = end;
  }
  const std::lock_guard block_lock(block.lock_);
  block.begin_at(subject);
  return &block;
}

void Blocks::release(Block& block, Key key, Id stack, bool swept) {
  const uint64_t start = is_numbered_by_context(key.space) ? address_of_number(key.space, key.value) : key.value;
  const std::lock_guard lock(block.lock_);
  // A range that overlapped it may have displaced it, and it may serve another by now.
  if (block.start() != start || Key(block.resource(), key.value) != key || !block.is_live()) return;
  note_change();
  block.end_life(stack, swept);
}

void Blocks::note_change() {
  if (changes_.load(std::memory_order_relaxed) % 2 == 0) changes_.fetch_or(1, std::memory_order_relaxed);
}

void Blocks::forget(Block& block) {
  const std::lock_guard lock(lock_);
  const auto entry = index_.find(block.start());
  if (entry != index_.end() && entry->second == &block && !block.is_live()) remove(entry);
}

Blocks::Index::iterator Blocks::remove(Index::iterator entry) {
  Block& block = *entry->second;
  spare_.push_back(&block);
  const std::lock_guard lock(block.lock_);
  block.set_live(false);
  block.bytes_.store(0, std::memory_order_release);
  return index_.erase(entry);
}

// A block goes if it has stayed released from one sweep to the next.
void Blocks::remove_long_dead() {
  size_t live = 0;
  for (auto entry = index_.begin(); entry != index_.end();) {
    Block& block = *entry->second;
    std::unique_lock lock(block.lock_);
    live += block.is_live() ? 1 : 0;
    const bool goes = !block.is_live() && std::exchange(block.long_dead_, true);
    if (goes) block.bytes_.store(0, std::memory_order_release);  // so that no thread revives it meanwhile
    lock.unlock();
    entry = goes ? remove(entry) : std::next(entry);
  }
  limit_ = index_.size() + std::max(kReleasedKept, live / 2);
}

Found Blocks::search(BlockCache& cache, uint64_t address) {
  if (cache.gap_edition == edition_.load(std::memory_order_relaxed) && address >= cache.gap_start &&
      address < cache.gap_end)
    return {};
  const std::lock_guard lock(lock_);
  const auto next = index_.upper_bound(address);
  Block* block = next != index_.begin() ? std::prev(next)->second : nullptr;
  if (block == nullptr || address >= block->end()) {
    cache.gap_start = block != nullptr ? block->end() : 0;
    cache.gap_end = next != index_.end() ? next->first : UINT64_MAX;
    cache.gap_edition = edition_;
    return {};
  }
  constexpr uint64_t kLarge = 1 << 19;
  (block->end() - block->start() >= kLarge ? large_place(cache, address) : small_place(cache, address)) = block;
  return {block, block->is_live()};
}

Found Blocks::find_among_pieces(BlockCache& cache, uint64_t address) {
  if (Piece* piece = pieces_.recent(address)) return {piece, true};
  const Found whole = find_anywhere(cache, address);
  if (!whole.live || !whole.block->is_cut() || takes_host_memory(whole.block->resource())) return whole;
  Piece* piece = pieces_.search(address);
  const bool live = piece != nullptr && piece->is_live_at(address);
  if (live || (piece != nullptr && !piece->by_framework())) return {piece, live};
  return {whole.block, true, true};
}

bool Blocks::any_live_within(Resource kind, uint64_t start, uint64_t end) {
  const std::lock_guard lock(lock_);
  return std::any_of(index_.lower_bound(start), index_.lower_bound(end), [&](const auto& entry) {
    return entry.second->is_live() && entry.second->resource() == kind && entry.second->end() <= end;
  });
}

size_t Blocks::size() {
  const std::lock_guard lock(lock_);
  return all_.size();
}

}  // namespace gpuleak::model
