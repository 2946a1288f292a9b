// Virtual memory management. Physical memory lives while any handle reference or mapping does.
#include <map>
#include <mutex>

#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/range_map.h"
#include "tests/sim/driver/shareable.h"

namespace sim {
namespace {

constexpr std::size_t kGranularity = 2 * kMiB;

struct Physical {
  std::size_t bytes = 0;
  std::size_t charged = 0;
  CUdevice device = 0;
  unsigned references = 1;
  unsigned mappings = 0;
};

struct Mapping {
  std::size_t bytes;
  Physical* physical;
};

using Handle = CUmemGenericAllocationHandle;

constinit std::mutex vmm_mutex;
constinit HandleTable<Physical> allocations;
auto& mappings = *new std::map<CUdeviceptr, Mapping>;

bool is_granular(std::size_t bytes) { return bytes != 0 && bytes % kGranularity == 0; }

Physical* find_referenced(Handle handle) {
  auto* physical = static_cast<Physical*>(pointer_to(handle));
  return allocations.is_live(physical) && physical->references > 0 ? physical : nullptr;
}

void free_if_unused(Physical* physical) {
  if (physical->references > 0 || physical->mappings > 0) return;
  refund(physical->device, physical->charged);
  allocations.destroy(physical);
}

CUresult create_allocation(Handle* out, std::size_t bytes, const CUmemAllocationProp* properties) {
  constexpr unsigned kFabricHandle = 0x8;
  if (!out || !properties || !is_granular(bytes)) return CUDA_ERROR_INVALID_VALUE;
  // UCX and PyTorch probe for this, and an ordinary machine refuses.
  if (properties->requestedHandleTypes & kFabricHandle) return CUDA_ERROR_NOT_PERMITTED;
  const bool on_device = properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const Physical physical{bytes, on_device ? bytes : 0, on_device ? properties->location.id : 0};
  SIM_TRY(check_device(physical.device));
  SIM_TRY(charge(physical.device, physical.charged));
  return store(out, address_of(allocations.create(physical)));
}

CUresult release_allocation(Handle handle) {
  const std::lock_guard lock(vmm_mutex);
  Physical* physical = find_referenced(handle);
  if (!physical) return CUDA_ERROR_INVALID_VALUE;
  --physical->references;
  free_if_unused(physical);
  return CUDA_SUCCESS;
}

CUresult retain(Handle* out, void* pointer) {
  const std::lock_guard lock(vmm_mutex);
  const auto mapping = find_overlap(mappings, address_of(pointer));
  if (mapping == mappings.end()) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(store(out, address_of(mapping->second.physical)));
  ++mapping->second.physical->references;
  return CUDA_SUCCESS;
}

CUresult reserve(CUdeviceptr* out, std::size_t bytes) {
  if (!out || !is_granular(bytes)) return CUDA_ERROR_INVALID_VALUE;
  Place place;
  SIM_TRY(heap_allocate(MemoryKind::reservation, bytes, 0, nullptr, &place));
  return store(out, place.base);
}

bool is_reserved(CUdeviceptr address, std::size_t bytes) {
  const Place place = heap_find(address);
  return place.kind == MemoryKind::reservation && place.holds(address, bytes);
}

CUresult free_addresses(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(vmm_mutex);
  const Place place = heap_find(address);
  if (!is_reserved(address, bytes) || place.block->bytes != bytes) return CUDA_ERROR_INVALID_VALUE;
  if (find_overlap(mappings, address, bytes) != mappings.end()) return CUDA_ERROR_INVALID_VALUE;
  heap_release(place);
  return CUDA_SUCCESS;
}

CUresult map(CUdeviceptr address, std::size_t bytes, std::size_t offset, Handle handle) {
  const std::lock_guard lock(vmm_mutex);
  Physical* physical = find_referenced(handle);
  if (!physical || !is_granular(bytes) || offset + bytes > physical->bytes || !is_reserved(address, bytes) ||
      find_overlap(mappings, address, bytes) != mappings.end()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  mappings[address] = {bytes, physical};
  ++physical->mappings;
  return CUDA_SUCCESS;
}

bool splits_a_mapping(CUdeviceptr boundary) {
  const auto mapping = find_overlap(mappings, boundary);
  return mapping != mappings.end() && mapping->first != boundary;
}

// Succeeds over holes, so also a second time.
CUresult unmap(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(vmm_mutex);
  if (!is_reserved(address, bytes) || splits_a_mapping(address) || splits_a_mapping(address + bytes)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto end = mappings.lower_bound(address + bytes);
  for (auto mapping = mappings.lower_bound(address); mapping != end; mapping = mappings.erase(mapping)) {
    --mapping->second.physical->mappings;
    free_if_unused(mapping->second.physical);
  }
  return CUDA_SUCCESS;
}

CUresult set_access(CUdeviceptr address) { return find_vmm_mapping(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult get_access(unsigned long long* out, const CUmemLocation* /*location*/, CUdeviceptr address) {
  SIM_TRY(set_access(address));
  return store(out, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

CUresult get_granularity(std::size_t* out) { return store(out, kGranularity); }

CUresult get_properties(CUmemAllocationProp* out, Handle handle) {
  const std::lock_guard lock(vmm_mutex);
  const Physical* physical = find_referenced(handle);
  if (!physical) return CUDA_ERROR_INVALID_VALUE;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = physical->device;
  return store(out, properties);
}

CUresult export_handle(void* out, Handle handle, CUmemAllocationHandleType type) {
  const std::lock_guard lock(vmm_mutex);
  const Physical* physical = find_referenced(handle);
  return physical ? export_descriptor(out, type, physical->bytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult import_handle(Handle* out, void* shared, CUmemAllocationHandleType type) {
  Physical physical;
  SIM_TRY(import_descriptor(shared, type, &physical.bytes));
  return out ? store(out, address_of(allocations.create(physical))) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

std::optional<Range> find_vmm_mapping(CUdeviceptr address) {
  const std::lock_guard lock(vmm_mutex);
  const auto found = find_overlap(mappings, address);
  if (found == mappings.end()) return std::nullopt;
  return Range{found->first, found->second.bytes, nullptr, found->second.physical->device};
}

SIM_EXPORT(cuMemCreate, 10020, action, create_allocation);
SIM_EXPORT(cuMemRelease, 10020, action, release_allocation);
SIM_EXPORT(cuMemRetainAllocationHandle, 11000, action, retain);
SIM_EXPORT(cuMemAddressReserve, 10020, action, reserve);
SIM_EXPORT(cuMemAddressFree, 10020, action, free_addresses);
SIM_EXPORT(cuMemMap, 10020, action, map);
SIM_EXPORT(cuMemUnmap, 10020, action, unmap);
SIM_EXPORT(cuMemGetAccess, 10020, query, get_access);
SIM_EXPORT(cuMemSetAccess, 10020, action, set_access);
SIM_EXPORT(cuMemGetAllocationGranularity, 10020, query, get_granularity);
SIM_EXPORT(cuMemGetAllocationPropertiesFromHandle, 10020, query, get_properties);
SIM_EXPORT(cuMemExportToShareableHandle, 10020, action, export_handle);
SIM_EXPORT(cuMemImportFromShareableHandle, 10020, action, import_handle);

}  // namespace sim
