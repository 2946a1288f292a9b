#include "tests/sim/driver/address_space.h"

#include <sys/mman.h>

#include <cerrno>
#include <mutex>

#include "tests/sim/driver/device.h"
#include "tests/sim/driver/heap.h"

namespace sim {
namespace {

// Small areas share mappings, of which a process may have only some 65,000.
constexpr std::size_t kArenaBytes = 32 * kChunk;

constinit std::mutex arena_mutex;
constinit Area arena_rest{};
constinit std::size_t arena_room = 0;

CUdeviceptr map_chunks(std::size_t bytes, int protection) {
  const int saved_errno = errno;
  void* area = mmap(nullptr, bytes + kChunk, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  errno = saved_errno;
  return area == MAP_FAILED ? 0 : round_up(address_of(area), kChunk);
}

// The contents have inaccessible pages on both sides, so a search of the host's memory does not wander into them.
Area map_with_contents(std::size_t bytes) {
  const std::size_t offset = bytes + kChunk;
  const CUdeviceptr base = map_chunks(offset + bytes, PROT_NONE);
  const int saved_errno = errno;
  const bool is_mapped = base && mprotect(pointer_to(base + offset), bytes, PROT_READ | PROT_WRITE) == 0;
  errno = saved_errno;
  return is_mapped ? Area{base, offset} : Area{};
}

}  // namespace

Area map_readable_area(std::size_t bytes) { return {map_chunks(bytes, PROT_READ | PROT_WRITE)}; }

Area map_hidden_area(std::size_t bytes) {
  const std::size_t with_gap = bytes + kChunk;
  if (with_gap > kArenaBytes / 2) return map_with_contents(bytes);
  const std::lock_guard lock(arena_mutex);
  if (with_gap > arena_room) {
    const Area fresh = map_with_contents(kArenaBytes);
    if (!fresh.base) return {};
    arena_rest = fresh;
    arena_room = kArenaBytes;
  }
  const Area area = arena_rest;
  arena_rest.base += with_gap;
  arena_room -= with_gap;
  return area;
}

}  // namespace sim
