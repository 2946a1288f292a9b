// Hands out addresses.
#pragma once
#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace sim {

enum class MemoryKind : std::uint8_t { device, managed, pinned, pool, graph, ipc, external, global, reservation };

constexpr bool is_host_visible(MemoryKind kind) { return kind == MemoryKind::managed || kind == MemoryKind::pinned; }

enum class BlockState : std::uint8_t {
  vacant,
  live,
  live_in_graph,     // Allocated by a graph that can be launched again, so freeing it keeps the address.
  dormant_in_graph,  // The address belongs to a graph, but nothing is allocated.
  draining,          // Freed on a stream that has yet to get that far.
};

struct Block {
  std::size_t bytes;
  union {
    CUcontext context;
    CUmemoryPool pool;
    CUdeviceptr next_vacant;
  };
  std::uint32_t generation;
  std::uint8_t device;
  BlockState state;
};

// Where an address lies. `block` is null for an address that the heap never handed out.
struct Place {
  Block* block = nullptr;
  CUdeviceptr base = 0;
  MemoryKind kind = MemoryKind::device;

  bool is_live() const {
    return block && (block->state == BlockState::live || block->state == BlockState::live_in_graph);
  }
  bool fits(CUdeviceptr address, std::size_t bytes) const {
    return bytes <= block->bytes && address - base <= block->bytes - bytes;
  }
  bool holds(CUdeviceptr address, std::size_t bytes) const { return is_live() && fits(address, bytes); }
};

inline constexpr std::size_t kSmallestBlock = 512;
// Blocks up to this size share a page.
inline constexpr std::size_t kLargestSmallBlock = std::size_t{1} << 20;

constexpr std::size_t block_size_for(std::size_t bytes) { return std::bit_ceil(std::max(bytes, kSmallestBlock)); }

CUresult heap_allocate(MemoryKind kind, std::size_t bytes, CUdevice device, CUcontext context, Place* out);
Place heap_find(CUdeviceptr address);
// Where the simulator finds the bytes of an address, which may be the program's own.
void* contents_at(CUdeviceptr address);
// Until the next allocation there, the host can no longer read the pages of a released block of pinned or managed
// memory.
void heap_unmap_for_host(const Place& place);
// These two are false if another thread was first.
bool heap_release(const Place& place);
bool heap_drain(const Place& place);
// Takes a draining block.
void heap_revive(const Place& place, std::size_t bytes);
// These two are safe while other threads allocate and free.
Block heap_read(const Place& place);
bool heap_has_small_block(MemoryKind kind, CUdevice device);
// Newest first, so that the first address of a sweep is the first to be reused.
void heap_for_each_live(const std::function<void(const Place&)>& visit);

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace sim
