// Hands out addresses. They are backed by host pages that stay untouched until a program reads or writes them.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace sim {

enum class MemoryKind : std::uint8_t { device, managed, pinned, pool, graph, ipc, external, global, reservation };

enum class BlockState : std::uint8_t {
  vacant,
  live,
  live_in_graph,     // Allocated by a graph that can be launched again, so freeing it keeps the address.
  dormant_in_graph,  // The address belongs to a graph, but nothing is allocated.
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
  bool holds(CUdeviceptr address, std::size_t bytes) const {
    return is_live() && bytes <= block->bytes && address - base <= block->bytes - bytes;
  }
};

inline constexpr std::size_t kSmallestBlock = 512;

CUresult heap_allocate(MemoryKind kind, std::size_t bytes, CUdevice device, CUcontext context, Place* out);
Place heap_find(CUdeviceptr address);
// False if another thread was first.
bool heap_release(const Place& place);
// Newest first, so that the first address of a sweep is the first to be reused.
void heap_for_each_live(const std::function<void(const Place&)>& visit);

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace sim
