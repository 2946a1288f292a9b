// A chunk is two words and then its block. The second word is its size, with flags; the first belongs to the block
// before it while that is in use.
#include "interpose/reach/heap.h"

#include <malloc.h>

#include <bit>
#include <cstdlib>
#include <utility>

#include "interpose/reach/foreign_blocks.h"

namespace gpuleak::reach {
namespace {

constexpr size_t kGrain = 2 * kWord;
constexpr uintptr_t kPreviousInUse = 1;
constexpr uintptr_t kMapped = 2;
constexpr uintptr_t kSizeFlags = 7;
// Of the heaps of other threads' arenas, which is also their alignment.
constexpr size_t kThreadHeap = size_t{64} << 20;

// What glibc writes into the second word of a block that waits in a thread's cache, and so still looks in use.
uintptr_t find_cache_key(Memory& memory) {
  void* volatile block = std::malloc(kGrain);
  const auto address = reinterpret_cast<uintptr_t>(block);
  std::free(block);
  memory.forget();
  return memory.word(address + kWord);
}

}  // namespace

void Heap::Bits::fill(size_t first, size_t end, bool value) {
  while (first < end) {
    const size_t count = std::min(end - first, kBits - first % kBits);
    const uint64_t mask = ~uint64_t{0} >> (kBits - count) << first % kBits;
    uint64_t& word = words_[first / kBits];
    word = value ? word | mask : word & ~mask;
    first += count;
  }
}

std::pair<size_t, size_t> Heap::Bits::neighbours(size_t bit) const {
  const uint64_t up_to_it = ~uint64_t{0} >> (kBits - 1 - bit % kBits);
  size_t low = bit / kBits;
  size_t high = low;
  uint64_t before = words_[low] & up_to_it;
  uint64_t after = words_[high] & ~up_to_it;
  while (before == 0) before = words_[--low];
  while (after == 0) after = words_[++high];
  return {low * kBits + kBits - 1 - std::countl_zero(before), high * kBits + std::countr_zero(after)};
}

Heap::Arena::Arena(Range range) : range(range), starts(range.size() / kGrain), untaken(range.size() / kGrain) {}

Heap::Heap(Memory& memory, const std::vector<Mapping>& mappings, std::vector<Range> closed,
           std::vector<uintptr_t> thread_pointers)
    : memory_(memory), thread_pointers_(std::move(thread_pointers)), cache_key_(find_cache_key(memory)) {
  add_main_arena(mappings, closed);
  add_thread_arenas(mappings, closed);
  add_regions(mappings, std::move(closed));
  const auto include = [&](Range range) {
    bounds_ = {std::min(bounds_.start, range.start), std::max(bounds_.end, range.end)};
  };
  for (const Arena& arena : arenas_) include(arena.range);
  for (const Region& region : regions_) include(region.range);
}

void Heap::add_main_arena(const std::vector<Mapping>& mappings, std::vector<Range>& closed) {
  const auto end_now = [] {
    // With any parameter, this empties the arena's fast bins, whose blocks look in use.
    constexpr int kNoParameter = 0;
    mallopt(kNoParameter, 0);
    return reinterpret_cast<uintptr_t>(sbrk(0));
  };
  const uintptr_t end = end_now();
  const auto mapping = std::ranges::find_if(mappings.rbegin(), mappings.rend(),
                                            [&](const Mapping& one) { return one.range.start < end; });
  if (mapping == mappings.rend() || !mapping->anonymous) throw HeapUnreadable();
  // Without address randomisation it adjoins the program's data.
  uintptr_t start = mapping->range.start;
  for (const Range& module : closed) {
    if (module.end > start && module.end < end)
      start = (module.end + Memory::kPage - 1) / Memory::kPage * Memory::kPage;
  }
  add_arena({start, end}, end_now);
  closed.push_back({start, std::max(end, mapping->range.end)});
}

void Heap::add_thread_arenas(const std::vector<Mapping>& mappings, std::vector<Range>& closed) {
  std::vector<uintptr_t> states;
  for (const Mapping& mapping : mappings) {
    if (!mapping.anonymous) continue;
    for (uintptr_t start = (mapping.range.start + kThreadHeap - 1) / kThreadHeap * kThreadHeap;
         start < mapping.range.end; start += kThreadHeap) {
      // A heap opens with its arena's state, the heap before it, its size and its writable size. The state lies right
      // after that in the arena's first heap.
      const uintptr_t state = memory_.word(start);
      const uintptr_t size = memory_.word(start + 2 * kWord);
      const uintptr_t writable = memory_.word(start + 3 * kWord);
      const bool is_heap = state % kThreadHeap >= 4 * kWord && state % kThreadHeap <= 8 * kWord &&
                           memory_.word(start + kWord) % kThreadHeap == 0 && size != 0 && size <= writable &&
                           writable <= kThreadHeap && writable % Memory::kPage == 0;
      if (!is_heap) continue;
      add_arena({start, start + size}, [&] { return start + memory_.word(start + 2 * kWord); });
      closed.push_back({start, start + kThreadHeap});
      if (state - start < kThreadHeap) states.push_back(state);
    }
  }
  std::ranges::sort(arenas_, {}, [](const Arena& arena) { return arena.range.start; });
  for (const uintptr_t state : states) drop_fast_bins(state);
}

void Heap::add_arena(Range range, const std::function<uintptr_t()>& end_now) {
  // Making the bits changes the heap, so its end is read again. The walk itself allocates nothing.
  Arena& arena = arenas_.emplace_back(range);
  memory_.forget();
  const uintptr_t end = end_now();
  // What lies before the first chunk differs between releases of glibc, but only the right start leads to the end.
  for (uintptr_t chunk = range.start; chunk < range.start + Memory::kPage; chunk += kGrain) {
    if (walk(arena, chunk, end)) return;
  }
  throw HeapUnreadable();
}

bool Heap::walk(Arena& arena, uintptr_t chunk, uintptr_t end) {
  const uintptr_t first = chunk;
  const auto bit_of = [&](uintptr_t address) {
    return (std::min(address, arena.range.end) - arena.range.start) / kGrain;
  };
  // The last chunk is free. In a heap that is full it is a bare header.
  for (uintptr_t header = memory_.word(chunk + kWord);;) {
    const size_t size = header & ~kSizeFlags;
    if (chunk != first && (chunk + size == end || (size == 0 && chunk + kGrain == end))) return true;
    if (size == 0 || size % kGrain != 0 || size > end - chunk || (header & kMapped) != 0) break;
    const uintptr_t next = chunk + size;
    const bool is_cached = cache_key_ != 0 && memory_.word(chunk + kGrain + kWord) == cache_key_;
    header = memory_.word(next + kWord);
    const bool in_use = (header & kPreviousInUse) != 0 && !is_cached;
    if (in_use && next + kGrain < arena.range.end && !is_foreign(next + kWord)) {
      const size_t low = bit_of(chunk + kGrain);
      const size_t high = bit_of(next + kGrain);
      arena.starts.fill(low, low + 1, true);
      arena.starts.fill(high, high + 1, true);
      arena.untaken.fill(low, high, true);
    }
    chunk = next;
  }
  for (Bits* bits : {&arena.starts, &arena.untaken}) bits->fill(bit_of(first), bit_of(chunk + 2 * kGrain), false);
  return false;
}

// Other arenas' locks may be held, so their lists are read rather than emptied.
void Heap::drop_fast_bins(uintptr_t state) {
  constexpr size_t kBins = 10;
  constexpr int kPageBits = 12;
  for (size_t bin = 0; bin < kBins; ++bin) {
    const auto fits = [&](uintptr_t chunk) {
      return item_around(arenas_, chunk) != nullptr &&
             (memory_.word(chunk + kWord) & ~kSizeFlags) == (bin + 2) * kGrain;
    };
    for (uintptr_t chunk = memory_.word(state + kGrain + bin * kWord); fits(chunk);) {
      memory_.check_time();
      take(chunk + kGrain);
      // Since glibc 2.32 a link is mixed with its own address.
      const uintptr_t link = memory_.word(chunk + kGrain);
      chunk = fits(link) ? link : link ^ ((chunk + kGrain) >> kPageBits);
    }
  }
}

void Heap::add_regions(const std::vector<Mapping>& mappings, std::vector<Range> closed) {
  std::ranges::sort(closed, {}, &Range::start);
  for (const Mapping& mapping : mappings) {
    if (!mapping.anonymous) continue;
    uintptr_t start = mapping.range.start;
    const auto add_up_to = [&](uintptr_t end) {
      if (start < end) regions_.push_back({{start, end}, mapping.above_guard});
    };
    for (const Range& range : closed) {
      if (range.end <= start || range.start >= mapping.range.end) continue;
      add_up_to(range.start);
      start = (range.end + Memory::kPage - 1) / Memory::kPage * Memory::kPage;
    }
    add_up_to(mapping.range.end);
  }
}

void Heap::survey(Region& region) {
  uintptr_t done = region.range.start;
  const auto add_other_memory = [&](uintptr_t end) {
    // An ended thread's stack is kept for the next, and is stale. A thread's own variables are searched by name.
    const Range range{done, end};
    const bool closed =
        region.is_stack || std::ranges::any_of(thread_pointers_, [&](auto at) { return range.contains(at); });
    if (done < end) region.pieces.push_back({range, false, closed});
  };
  memory_.for_each_page(region.range, [&](uintptr_t page) {
    if (page < done || memory_.word(page) != 0) return;
    const size_t size = memory_.word(page + kWord) ^ kMapped;
    if (size == 0 || size % Memory::kPage != 0 || size > region.range.end - page) return;
    add_other_memory(page);
    done = page + size;
    region.pieces.push_back({{page, done}, true, is_foreign(done)});
  });
  add_other_memory(region.range.end);
}

bool Heap::is_foreign(uintptr_t block_end) { return memory_.word(block_end - kWord) == tag_for(block_end - kWord); }

std::optional<Block> Heap::take(uintptr_t address) {
  if (Arena* arena = item_around(arenas_, address)) {
    const uintptr_t start = arena->range.start;
    if (!arena->untaken.has((address - start) / kGrain)) return std::nullopt;
    const auto [low, high] = arena->starts.neighbours((address - start) / kGrain);
    const Range range{start + low * kGrain, start + high * kGrain - kWord};
    if (!range.contains(address)) return std::nullopt;
    arena->untaken.fill(low, high, false);
    return Block{range};
  }
  Region* region = item_around(regions_, address);
  if (region == nullptr) return std::nullopt;
  if (region->pieces.empty()) survey(*region);
  Piece* piece = item_around(region->pieces, address);
  if (std::exchange(piece->taken, true)) return std::nullopt;
  return Block{piece->range, piece->from_malloc};
}

}  // namespace gpuleak::reach
