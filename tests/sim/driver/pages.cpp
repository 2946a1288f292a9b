// What the GPU finds at an address.
#include "tests/sim/driver/memory.h"

namespace sim {

Residence residence_of(CUdeviceptr address) {
  const Place place = heap_find(address);
  if (place.block) return is_host_visible(place.kind) ? Residence::shared : Residence::device;
  return find_host_registration(address) ? Residence::shared : Residence::pageable;
}

bool is_known_memory(CUdeviceptr address, std::size_t bytes, bool for_graph) {
  const Place place = heap_find(address);
  if (!place.block) return find_host_registration(address).has_value();
  if (place.kind == MemoryKind::reservation) return find_vmm_mapping(address) && find_vmm_mapping(address + bytes - 1);
  const bool exists = place.is_live() || (for_graph && place.block->state == BlockState::dormant_in_graph);
  return exists && place.fits(address, bytes);
}

bool is_unmapped(CUdeviceptr address) {
  const Place place = heap_find(address);
  // Graphs allocate and free when they are launched, ahead of their kernels. A real GPU keeps those pages too.
  if (!place.block || place.kind == MemoryKind::graph) return false;
  const Block block = heap_read(place);
  if (block.generation == 0) return false;
  if (place.kind == MemoryKind::reservation) return !find_vmm_mapping(address);
  if (block.state != BlockState::vacant) return false;
  if (place.kind == MemoryKind::pool) return !pool_has_room_for(block.device, block.bytes);
  // A real driver packs small blocks of all sizes into a page, where this heap has pages for each size.
  return block.bytes > kLargestSmallBlock || !heap_has_small_block(place.kind, block.device);
}

}  // namespace sim
