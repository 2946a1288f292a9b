// Device, managed and pinned memory: the kinds that a context owns.
#include "tests/sim/driver/memory.h"

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/draining.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/work_queue.h"

namespace sim {
namespace {

// Managed memory takes no room on the GPU until a kernel touches it, and none ever does here.
std::size_t device_cost(MemoryKind kind, std::size_t bytes) {
  return kind == MemoryKind::device && bytes <= total_memory() ? round_up(bytes, kSmallestBlock) : 0;
}

std::size_t largest_request(MemoryKind kind) {
  constexpr std::size_t kHostMemory = kMiB * 1024 * 256;
  return kind == MemoryKind::device ? total_memory() : kHostMemory;
}

CUresult allocate(MemoryKind kind, CUdeviceptr* out, std::size_t bytes) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  SIM_TRY(check_no_strict_capture());
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return store(out, CUdeviceptr{0});
  if (bytes > largest_request(kind)) return CUDA_ERROR_OUT_OF_MEMORY;
  SIM_TRY(charge(context->device, device_cost(kind, bytes)));
  Place place;
  if (const CUresult status = heap_allocate(kind, bytes, context->device, context, &place)) {
    refund(context->device, device_cost(kind, bytes));
    return status;
  }
  return store(out, place.base);
}

CUresult release_memory(const Place& place, CUstream stream = nullptr) {
  const Block block = *place.block;
  if (!release_in_order(place, stream)) return CUDA_ERROR_INVALID_VALUE;
  refund(block.device, device_cost(place.kind, block.bytes));
  if (is_host_visible(place.kind) && is_unmapped(place.base)) heap_unmap_for_host(place);
  return CUDA_SUCCESS;
}

// Freeing needs no current context, but a faulted one refuses it.
CUresult prepare_synchronous_free() {
  CUcontext context = current_context();
  if (check_alive(context) == CUDA_SUCCESS) SIM_TRY(known_fault(owner_of(context)));
  return check_no_strict_capture();
}

// Every GPU can reach memory that the host can.
CUresult wait_for_users(const Place& place) {
  const Block block = *place.block;
  wait_for(is_host_visible(place.kind) ? unfinished_anywhere() : unfinished_on_device(block.device));
  return learn_of_fault(block.context);
}

CUresult allocate_device(CUdeviceptr* out, std::size_t bytes) { return allocate(MemoryKind::device, out, bytes); }

CUresult allocate_managed(CUdeviceptr* out, std::size_t bytes) {
  return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : allocate(MemoryKind::managed, out, bytes);
}

CUresult allocate_pitched(CUdeviceptr* out, std::size_t* pitch, std::size_t width, std::size_t height) {
  std::size_t bytes = 0;
  SIM_TRY(store(pitch, round_up(width, kSmallestBlock)));
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  return allocate_device(out, bytes);
}

CUresult allocate_pinned(void** out, std::size_t bytes) {
  CUdeviceptr address = 0;
  SIM_TRY(allocate(MemoryKind::pinned, out ? &address : nullptr, bytes));
  return store(out, pointer_to(address));
}

CUresult free_synchronously(CUdeviceptr address) {
  SIM_TRY(prepare_synchronous_free());
  const Place place = heap_find(address);
  const bool waits =
      place.kind == MemoryKind::device || place.kind == MemoryKind::managed || place.kind == MemoryKind::external;
  if (waits && place.is_live() && place.base == address) SIM_TRY(wait_for_users(place));
  return free_device_memory(address, nullptr);
}

CUresult free_pinned(void* pointer) {
  SIM_TRY(prepare_synchronous_free());
  if (!pointer) return CUDA_SUCCESS;
  const Place place = heap_find(address_of(pointer));
  const bool matches = place.is_live() && place.base == address_of(pointer) && place.kind == MemoryKind::pinned;
  if (!matches) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(wait_for_users(place));
  return release_memory(place);
}

CUresult get_info(std::size_t* available, std::size_t* total) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  store_if_wanted(available, free_memory(context->device));
  store_if_wanted(total, total_memory());
  return CUDA_SUCCESS;
}

}  // namespace

CUresult free_device_memory(CUdeviceptr address, CUstream stream) {
  if (!address) return CUDA_SUCCESS;
  const Place place = heap_find(address);
  if (!place.is_live() || place.base != address) return CUDA_ERROR_INVALID_VALUE;
  switch (place.kind) {
    case MemoryKind::device:
    case MemoryKind::external:
    case MemoryKind::managed: return release_memory(place, stream);
    case MemoryKind::pool: return free_pool_memory(place, stream);
    case MemoryKind::graph: return free_graph_memory(place, stream);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

void sweep_memory(CUcontext context) {
  heap_for_each_live([&](const Place& place) {
    if (place.kind != MemoryKind::pool && place.block->context == context) release_memory(place);
  });
}

SIM_EXPORT(cuMemAlloc, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuMemAllocPitch, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuMemAllocHost, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuMemFree, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuMemAlloc_v2, 3020, action, allocate_device);
SIM_EXPORT(cuMemAllocPitch_v2, 3020, action, allocate_pitched);
SIM_EXPORT(cuMemAllocManaged, 6000, action, allocate_managed);
SIM_EXPORT(cuMemAllocHost_v2, 3020, action, allocate_pinned);
SIM_EXPORT(cuMemHostAlloc, 2020, action, allocate_pinned);
SIM_EXPORT(cuMemFree_v2, 3020, action, free_synchronously);
SIM_EXPORT(cuMemFreeHost, 2000, action, free_pinned);
SIM_EXPORT(cuMemGetInfo_v2, 3020, query, get_info);
SIM_EXPORT(cuMemAdvise, 8000, action, accept_hint);
SIM_EXPORT(cuMemAdvise_v2, 12020, action, accept_hint);

}  // namespace sim
