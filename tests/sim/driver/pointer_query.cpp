// Questions about an address, whatever kind of memory it lies in.
#include <optional>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/memory.h"

namespace sim {
namespace {

struct Allocation : Range {
  bool is_host = false;
  bool is_managed = false;
  CUmemoryPool pool = nullptr;
  unsigned long long generation = 0;
};

std::optional<Allocation> find_allocation(CUdeviceptr address) {
  const Place place = heap_find(address);
  if (!place.block || place.kind == MemoryKind::reservation) {
    const auto range = place.block ? find_vmm_mapping(address) : find_host_registration(address);
    return range ? std::optional(Allocation{*range, !place.block}) : std::nullopt;
  }
  if (!place.holds(address, 1)) return std::nullopt;
  const Block& block = *place.block;
  const bool in_pool = place.kind == MemoryKind::pool;
  return Allocation{{place.base, block.bytes, in_pool ? nullptr : block.context, block.device},
                    place.kind == MemoryKind::pinned,
                    place.kind == MemoryKind::managed,
                    in_pool ? block.pool : nullptr,
                    block.generation};
}

template <class Value>
CUresult store_as(void* out, Value value) {
  return store(static_cast<Value*>(out), value);
}

CUresult describe(void* out, CUpointer_attribute attribute, CUdeviceptr address, const Allocation& found) {
  constexpr int kGenerationShift = 40;
  const bool known = found.bytes != 0;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return store_as(out, found.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store_as<unsigned>(out, !known ? 0 : found.is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return store_as<CUdeviceptr>(out, known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store_as<CUdeviceptr>(out, found.is_host || found.is_managed ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return store_as(out, found.generation << kGenerationShift | found.base / kSmallestBlock);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store_as<unsigned>(out, found.is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store_as(out, found.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store_as(out, found.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return store_as(out, found.bytes);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return store_as(out, found.pool);
    default: return CUDA_ERROR_NOT_SUPPORTED;
  }
}

CUresult get_pointer_attribute(void* out, CUpointer_attribute attribute, CUdeviceptr address) {
  const auto found = find_allocation(address);
  return found ? describe(out, attribute, address, *found) : CUDA_ERROR_INVALID_VALUE;
}

// Unlike the singular, this succeeds with zeros for a foreign address.
CUresult get_attributes(unsigned count, const CUpointer_attribute* attributes, void** out, CUdeviceptr address) {
  if (!attributes || !out) return CUDA_ERROR_INVALID_VALUE;
  const Allocation found = find_allocation(address).value_or(Allocation{});
  for (unsigned i = 0; i < count; ++i) SIM_TRY(describe(out[i], attributes[i], address, found));
  return CUDA_SUCCESS;
}

CUresult get_address_range(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  const auto found = find_allocation(address);
  if (!found) return CUDA_ERROR_NOT_FOUND;
  store_if_wanted(base, found->base);
  store_if_wanted(bytes, found->bytes);
  return CUDA_SUCCESS;
}

CUresult get_device_pointer(CUdeviceptr* out, void* host) {
  const auto found = find_allocation(address_of(host));
  return found && found->is_host ? store(out, address_of(host)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_host_flags(unsigned* out, void* host) {
  CUdeviceptr unused = 0;
  SIM_TRY(get_device_pointer(&unused, host));
  return store(out, CU_MEMHOSTALLOC_DEVICEMAP);
}

}  // namespace

SIM_EXPORT(cuMemHostGetFlags, 2030, query, get_host_flags);
SIM_EXPORT(cuPointerGetAttribute, 4000, query, get_pointer_attribute);
SIM_EXPORT(cuPointerGetAttributes, 7000, query, get_attributes);
SIM_EXPORT(cuPointerSetAttribute, 6000, action, accept_hint);
SIM_EXPORT(cuMemGetAddressRange_v2, 3020, query, get_address_range);
SIM_EXPORT(cuMemHostGetDevicePointer_v2, 3020, query, get_device_pointer);

}  // namespace sim
