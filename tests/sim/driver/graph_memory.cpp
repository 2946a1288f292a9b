// Memory that graphs allocate. It outlives the graph that allocated it.
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/draining.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/memory.h"

namespace sim {
namespace {

void give_up_address(void* address) {
  const Place place = heap_find(address_of(address));
  if (place.is_live()) {
    place.block->state = BlockState::live;
  } else {
    heap_release(place);
  }
}

// Nothing is cached, so what is reserved is what is used, and no peak is kept.
CUresult get_graph_memory_attribute(CUdevice device, CUgraphMem_attribute /*attribute*/, cuuint64_t* out) {
  SIM_TRY(check_device(device));
  cuuint64_t used = 0;
  heap_for_each_live([&](const Place& place) {
    if (place.kind == MemoryKind::graph && place.block->device == device) used += place.block->bytes;
  });
  return store(out, used);
}

}  // namespace

CUresult make_allocation(CUdevice device, std::size_t bytes, Operation* out) {
  SIM_TRY(check_device(device));
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > total_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
  Place place;
  SIM_TRY(heap_allocate(MemoryKind::graph, bytes, device, nullptr, &place));
  place.block->state = BlockState::dormant_in_graph;
  *out = {
      .type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .address = place.base, .keeps = {pointer_to(place.base), give_up_address}};
  return CUDA_SUCCESS;
}

CUresult make_release(CUdeviceptr address, Operation* out) {
  const Place place = heap_find(address);
  if (place.kind != MemoryKind::graph || place.base != address ||
      (!place.is_live() && place.block->state != BlockState::dormant_in_graph)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *out = {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .address = address};
  return CUDA_SUCCESS;
}

CUresult allocate_graph_memory(CUdeviceptr address) {
  Block& block = *heap_find(address).block;
  SIM_TRY(charge(block.device, block.bytes));
  block.state = BlockState::live_in_graph;
  return CUDA_SUCCESS;
}

CUresult free_graph_memory(const Place& place, CUstream stream) {
  refund(place.block->device, place.block->bytes);
  if (place.block->state == BlockState::live_in_graph) {
    place.block->state = BlockState::dormant_in_graph;
  } else {
    release_in_order(place, stream);
  }
  return CUDA_SUCCESS;
}

SIM_EXPORT(cuDeviceGetGraphMemAttribute, 11040, query, get_graph_memory_attribute);
SIM_EXPORT(cuDeviceGraphMemTrim, 11040, action, check_device);

}  // namespace sim
