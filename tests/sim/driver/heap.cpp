#include "tests/sim/driver/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/sim/driver/address_space.h"
#include "tests/sim/driver/shards.h"

namespace sim {
namespace {

constexpr int kAddressBits = 48;
constexpr int kLeafBits = 13;
constexpr std::size_t kLargestBlock = std::size_t{1} << (kAddressBits - 3);
constexpr std::size_t kKinds = static_cast<std::size_t>(MemoryKind::reservation) + 1;

struct alignas(kCacheLine) Shard {
  SpinLock lock;
  std::array<std::array<CUdeviceptr, kAddressBits>, kKinds> first_vacant{};

  CUdeviceptr& vacancies(MemoryKind kind, int size_bits) {
    return first_vacant[static_cast<std::size_t>(kind)][size_bits];
  }
};

// Whole chunks, cut into equal blocks whose size is a power of two.
struct Span {
  CUdeviceptr base;
  std::size_t contents_offset;
  int size_bits;
  MemoryKind kind;
  Shard* home;
  std::vector<Block> blocks;
  Span* older;
  bool is_unmapped = false;

  void set_unmapped(bool unmapped) {
    if (std::exchange(is_unmapped, unmapped) != unmapped)
      mprotect(pointer_to(base), blocks.size() << size_bits, unmapped ? PROT_NONE : PROT_READ | PROT_WRITE);
  }
  Place place(std::size_t index) { return {&blocks[index], base + (index << size_bits), kind}; }
};

using Leaf = std::array<std::atomic<Span*>, std::size_t{1} << kLeafBits>;

constinit std::array<Shard, kShards> shards{};
constinit std::array<std::atomic<Leaf*>, std::size_t{1} << (kAddressBits - kChunkBits - kLeafBits)> leaves{};
constinit std::atomic<Span*> newest_span{nullptr};
constinit std::mutex growth_mutex;

std::atomic<Span*>& entry_in(Leaf& leaf, CUdeviceptr address) { return leaf[(address >> kChunkBits) % leaf.size()]; }

Span* find_span(CUdeviceptr address) {
  if (address >> kAddressBits != 0) return nullptr;
  Leaf* leaf = leaves[address >> (kChunkBits + kLeafBits)].load(std::memory_order_acquire);
  return leaf ? entry_in(*leaf, address).load(std::memory_order_acquire) : nullptr;
}

SpinLock& lock_of(const Place& place) { return find_span(place.base)->home->lock; }

void publish(Span* span, std::size_t bytes) {
  const std::lock_guard lock(growth_mutex);
  for (CUdeviceptr chunk = span->base; chunk < span->base + bytes; chunk += kChunk) {
    std::atomic<Leaf*>& leaf = leaves[chunk >> (kChunkBits + kLeafBits)];
    if (!leaf) leaf = new Leaf{};
    entry_in(*leaf, chunk) = span;
  }
  span->older = newest_span;
  newest_span = span;
}

// Returns the first of a new chain of vacant blocks, or zero.
CUdeviceptr add_span(Shard& home, MemoryKind kind, int size_bits) {
  const std::size_t bytes = std::max(kChunk, std::size_t{1} << size_bits);
  const auto [base, contents_offset] = is_host_visible(kind) ? map_readable_area(bytes) : map_hidden_area(bytes);
  if (!base) return 0;
  auto* span = new Span{base, contents_offset, size_bits, kind, &home, std::vector<Block>(bytes >> size_bits), nullptr};
  for (std::size_t i = 0; i < span->blocks.size(); ++i) {
    span->blocks[i].next_vacant = i + 1 < span->blocks.size() ? span->place(i + 1).base : 0;
  }
  publish(span, bytes);
  return base;
}

}  // namespace

CUresult heap_allocate(MemoryKind kind, std::size_t bytes, CUdevice device, CUcontext context, Place* out) {
  if (bytes > kLargestBlock) return CUDA_ERROR_OUT_OF_MEMORY;
  const int size_bits = std::countr_zero(block_size_for(bytes));
  Shard& shard = shards[this_shard()];
  const std::lock_guard lock(shard.lock);
  CUdeviceptr& first = shard.vacancies(kind, size_bits);
  if (!first) first = add_span(shard, kind, size_bits);
  *out = heap_find(first);
  if (!out->block) return CUDA_ERROR_OUT_OF_MEMORY;
  if (is_host_visible(kind)) find_span(first)->set_unmapped(false);
  Block& block = *out->block;
  first = block.next_vacant;
  block = {bytes, {context}, block.generation + 1, static_cast<std::uint8_t>(device), BlockState::live};
  return CUDA_SUCCESS;
}

Place heap_find(CUdeviceptr address) {
  Span* span = find_span(address);
  return span ? span->place((address - span->base) >> span->size_bits) : Place{};
}

void* contents_at(CUdeviceptr address) {
  const Span* span = find_span(address);
  return pointer_to(span ? address + span->contents_offset : address);
}

bool heap_release(const Place& place) {
  const Span& span = *find_span(place.base);
  const std::lock_guard lock(span.home->lock);
  if (std::exchange(place.block->state, BlockState::vacant) == BlockState::vacant) return false;
  place.block->next_vacant = std::exchange(span.home->vacancies(span.kind, span.size_bits), place.base);
  return true;
}

void heap_unmap_for_host(const Place& place) {
  Span& span = *find_span(place.base);
  const std::lock_guard lock(span.home->lock);
  const auto is_vacant = [](const Block& block) { return block.state == BlockState::vacant; };
  if (std::ranges::all_of(span.blocks, is_vacant)) span.set_unmapped(true);
}

bool heap_drain(const Place& place) {
  const std::lock_guard lock(lock_of(place));
  if (!place.is_live()) return false;
  place.block->state = BlockState::draining;
  return true;
}

void heap_revive(const Place& place, std::size_t bytes) {
  const std::lock_guard lock(lock_of(place));
  place.block->bytes = bytes;
  ++place.block->generation;
  place.block->state = BlockState::live;
}

Block heap_read(const Place& place) {
  const std::lock_guard lock(lock_of(place));
  return *place.block;
}

bool heap_has_small_block(MemoryKind kind, CUdevice device) {
  const auto is_taken = [&](const Block& block) { return block.state != BlockState::vacant && block.device == device; };
  for (Span* span = newest_span; span; span = span->older) {
    if (span->kind != kind || std::size_t{1} << span->size_bits > kLargestSmallBlock) continue;
    const std::lock_guard lock(span->home->lock);
    if (std::ranges::any_of(span->blocks, is_taken)) return true;
  }
  return false;
}

void heap_for_each_live(const std::function<void(const Place&)>& visit) {
  for (Span* span = newest_span; span; span = span->older) {
    for (std::size_t i = span->blocks.size(); i-- > 0;) {
      if (const Place place = span->place(i); place.is_live()) visit(place);
    }
  }
}

}  // namespace sim
