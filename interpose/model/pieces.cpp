#include "interpose/model/pieces.h"

#include <algorithm>

namespace gpuleak::model {
namespace {

Key key_of(const Piece& piece) { return {piece.resource(), piece.start()}; }

}  // namespace

std::vector<FormerUse> Piece::take_former_uses() {
  const std::lock_guard lock(lock_);
  has_former_uses_.store(false, std::memory_order_relaxed);
  return std::exchange(former_uses_, {});
}

Pieces::Index::iterator Pieces::first_overlap(uint64_t address) {
  const auto next = index_.upper_bound(address);
  return next != index_.begin() && std::prev(next)->second->end() > address ? std::prev(next) : next;
}

Piece* Pieces::search(uint64_t address) {
  const std::lock_guard lock(lock_);
  const auto entry = first_overlap(address);
  if (entry == index_.end() || entry->first > address || entry->second->whole() == nullptr) return nullptr;
  if (entry->second->is_live()) recent_[place_of(address)].store(entry->second, std::memory_order_release);
  return entry->second;
}

void Pieces::add(const Subject& subject, const Cut& cut, Block& whole, Order& order, std::vector<Ended>& ended) {
  const std::lock_guard lock(lock_);
  if (index_.size() >= limit_) remove_released();
  inherited_.clear();
  // A pool hands out the same addresses again and again.
  const Piece* same = recent_[place_of(subject.address)].load(std::memory_order_relaxed);
  const bool is_indexed = same != nullptr && same->start() == subject.address && same->end() != same->start();
  auto entry = is_indexed ? same->entry_ : first_overlap(subject.address);
  auto reused = index_.end();
  while (entry != index_.end() && entry->first < subject.address + subject.bytes) {
    displace(*entry->second, subject, cut.pool, order, ended);
    const bool is_last = entry->second->end() >= subject.address + subject.bytes;
    if (entry->first == subject.address) {
      reused = entry;
      if (is_last) break;
      ++entry;
    } else {
      entry = remove(entry);
    }
  }
  if (reused == index_.end()) {
    if (spare_.empty()) spare_.push_back(&all_.emplace_back());
    reused = index_.emplace_hint(entry, subject.address, spare_.back());
    spare_.pop_back();
  }
  Piece& piece = *reused->second;
  const std::lock_guard piece_lock(piece.lock_);
  piece.set_live(false);
  piece.pool_ = cut.pool;
  piece.entry_ = reused;
  piece.in_one_stream_.store(cut.in_one_stream, std::memory_order_relaxed);
  piece.whole_.store(&whole, std::memory_order_relaxed);
  piece.whole_version_.store(whole.version(), std::memory_order_relaxed);
  piece.by_framework_.store(cut.by_framework, std::memory_order_relaxed);
  piece.in_capture_.store(cut.in_capture, std::memory_order_relaxed);
  piece.left_default_stream_.store(false, std::memory_order_relaxed);
  piece.first_use_.store(0, std::memory_order_relaxed);
  if (piece.has_former_uses() || !inherited_.empty()) piece.former_uses_ = inherited_;
  piece.has_former_uses_.store(!inherited_.empty(), std::memory_order_relaxed);
  piece.begin_at(subject);
  // The checks of host memory are about its whole block.
  if (takes_host_memory(whole.resource())) return;
  recent_[place_of(subject.address)].store(&piece, std::memory_order_release);
  if (!any()) any_ = true;
}

void Pieces::displace(Piece& piece, const Subject& successor, uint64_t pool, Order& order, std::vector<Ended>& ended) {
  const bool outlived_whole = piece.whole() == nullptr;
  if (piece.is_live()) {
    const bool holds_it = piece.start() <= successor.address && successor.address + successor.bytes <= piece.end();
    const bool is_slab = holds_it && piece.pool_ != pool && !outlived_whole && !piece.by_framework();
    if (is_slab) slabs_.emplace(piece.start(), Slab{piece.pool_, piece.end(), piece.subject()});
    ended.push_back({key_of(piece), outlived_whole && !piece.by_framework(), is_slab});
  }
  if (outlived_whole) return;
  if (piece.has_former_uses()) {
    for (const FormerUse& use : piece.take_former_uses()) inherit(use, order);
  }
  if (piece.is_live() || piece.released_ == 0) return;
  const Subject former = piece.subject();
  piece.find_access([&](Access access) { return inherit({former, access}, order), false; });
}

// Only the latest of each queue matters.
void Pieces::inherit(const FormerUse& use, Order& order) {
  if (order.is_ordered(use.access.moment, nullptr)) return;
  const auto alike = std::ranges::find_if(inherited_, [&](const FormerUse& other) {
    return queue_number(other.access.moment) == queue_number(use.access.moment) &&
           other.access.work.doubt == use.access.work.doubt;
  });
  if (alike == inherited_.end()) return inherited_.push_back(use);
  if (alike->access.moment < use.access.moment) *alike = use;
}

Piece* Pieces::find_live(uint64_t pool, uint64_t address) {
  if (Piece* piece = recent(address); pool == kAnyPool && piece != nullptr && piece->start() == address) return piece;
  const std::lock_guard lock(lock_);
  const auto entry = index_.find(address);
  if (entry == index_.end() || !entry->second->is_live()) return nullptr;
  return pool == kAnyPool || entry->second->pool_ == pool ? entry->second : nullptr;
}

void Pieces::release(Piece& piece, Id stack) {
  const std::lock_guard lock(piece.lock_);
  piece.end_life(stack, false);
}

bool Pieces::resize(Piece& piece, uint64_t bytes) {
  const std::lock_guard lock(lock_);
  for (auto next = index_.upper_bound(piece.start()); next != index_.end() && next->first < piece.start() + bytes;) {
    if (next->second->is_live()) return false;
    next = remove(next);
  }
  piece.bytes_.store(bytes, std::memory_order_release);
  return true;
}

bool Pieces::release_slab(uint64_t pool, uint64_t address, std::vector<Ended>& ended) {
  const std::lock_guard lock(lock_);
  // The innermost was added last.
  const auto [first, last] = slabs_.equal_range(address);
  auto slab = last;
  for (auto one = first; one != last; ++one) {
    if (pool == kAnyPool || one->second.pool == pool) slab = one;
  }
  if (slab == last) return false;
  for (auto entry = index_.lower_bound(address); entry != index_.end() && entry->first < slab->second.end;) {
    const bool is_lost = entry->second->is_live();
    if (is_lost) ended.push_back({key_of(*entry->second), true});
    entry = remove(entry);
  }
  slabs_.erase(slab);
  return true;
}

void Pieces::keep_slab(uint64_t address) {
  const std::lock_guard lock(lock_);
  for (auto [slab, last] = slabs_.equal_range(address); slab != last; ++slab) slab->second.is_kept = true;
}

std::vector<Subject> Pieces::empty_slabs() {
  const std::lock_guard lock(lock_);
  std::vector<Subject> empty;
  for (auto slab = slabs_.begin(); slab != slabs_.end(); ++slab) {
    const auto next = std::next(slab);
    const bool holds_slab = next != slabs_.end() && next->first < slab->second.end;
    const auto is_live = [](const auto& entry) { return entry.second->is_live(); };
    if (!slab->second.is_kept && !holds_slab &&
        std::none_of(index_.lower_bound(slab->first), index_.lower_bound(slab->second.end), is_live))
      empty.push_back(slab->second.piece);
  }
  return empty;
}

void Pieces::remove_pool(uint64_t pool, bool are_lost, std::vector<Ended>& ended) {
  const std::lock_guard lock(lock_);
  std::erase_if(slabs_, [&](const auto& slab) { return slab.second.pool == pool; });
  for (auto entry = index_.begin(); entry != index_.end();) {
    const bool goes = entry->second->pool_ == pool;
    if (goes && entry->second->is_live()) ended.push_back({key_of(*entry->second), are_lost});
    entry = goes ? remove(entry) : std::next(entry);
  }
}

Pieces::Index::iterator Pieces::remove(Index::iterator entry) {
  Piece& piece = *entry->second;
  spare_.push_back(&piece);
  const std::lock_guard lock(piece.lock_);
  piece.set_live(false);
  piece.bytes_.store(0, std::memory_order_release);
  return index_.erase(entry);
}

void Pieces::remove_released() {
  for (auto entry = index_.begin(); entry != index_.end();)
    entry = entry->second->is_live() ? std::next(entry) : remove(entry);
  limit_ = index_.size() + std::max(kReleasedKept, index_.size() / 2);
}

}  // namespace gpuleak::model
