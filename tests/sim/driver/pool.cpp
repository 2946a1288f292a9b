// Memory pools and stream-ordered allocation. Neither belongs to a context, so both survive a reset.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/draining.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/shareable.h"
#include "tests/sim/driver/stream.h"

struct CUmemPoolHandle_st {
  CUdevice device = 0;
  bool is_on_host = false;
  bool is_imported = false;
  bool is_destroyed = false;  // It lingers until its last allocation is freed.
  std::size_t release_threshold = 0;
  sim::ShardedBytes used{};
  std::size_t used_peak = 0;  // May miss small allocations.
  std::size_t reserved = 0;
  std::size_t reserved_peak = 0;
};

namespace sim {
namespace {

constexpr std::size_t kGrowthStep = 32 * kMiB;

// Not taken by an allocation that fits in what its pool has reserved, nor by a free.
constinit SpinLock pools_lock;
constinit HandleTable<CUmemPoolHandle_st> pools;
constinit std::array<CUmemoryPool, kMaxDevices> default_pools{};
constinit std::array<std::atomic<CUmemoryPool>, kMaxDevices> current_pools{};
constinit CUmemoryPool host_pool = nullptr;
constinit std::atomic<bool> worth_trimming{false};

CUresult check_pool(CUmemoryPool pool) {
  return pools.is_live(pool) && !pool->is_destroyed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUmemoryPool default_pool(CUdevice device) {
  if (!default_pools[device]) default_pools[device] = pools.create({.device = device});
  return default_pools[device];
}

CUmemoryPool current_pool(CUdevice device) {
  if (!current_pools[device]) current_pools[device] = default_pool(device);
  return current_pools[device];
}

void shrink(CUmemoryPool pool, std::size_t keep) {
  const std::size_t target = std::min(pool->reserved, std::max(keep, round_up(pool->used.sum(), kGrowthStep)));
  if (!pool->is_on_host) refund(pool->device, pool->reserved - target);
  std::atomic_ref(pool->reserved) = target;
}

CUresult cover_usage(CUmemoryPool pool) {
  const std::lock_guard lock(pools_lock);
  const std::size_t used = pool->used.sum();
  if (used > pool->reserved) {
    const std::size_t missing = used - pool->reserved;
    const std::size_t step = std::max(missing, std::min(round_up(missing, kGrowthStep), free_memory(pool->device)));
    if (!pool->is_on_host) SIM_TRY(charge(pool->device, step));
    std::atomic_ref(pool->reserved) += step;
  }
  pool->used_peak = std::max(pool->used_peak, used);
  pool->reserved_peak = std::max(pool->reserved_peak, pool->reserved);
  return CUDA_SUCCESS;
}

void retire_if_finished(CUmemoryPool pool) {
  if (!pool->is_destroyed || pool->used.sum() != 0) return;
  shrink(pool, 0);
  pools.destroy(pool);
}

// The stream may be null.
CUresult take_from(CUmemoryPool pool, std::size_t bytes, CUstream stream, CUdeviceptr* out) {
  if (bytes > total_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
  const bool may_not_fit = pool->used.add(bytes) || std::atomic_ref(pool->reserved) == 0;
  CUresult status = may_not_fit ? cover_usage(pool) : CUDA_SUCCESS;
  Place place;
  if (status == CUDA_SUCCESS && stream && reuse_in_order(stream, pool, bytes, &place)) return store(out, place.base);
  if (status == CUDA_SUCCESS) status = heap_allocate(MemoryKind::pool, bytes, pool->device, nullptr, &place);
  if (status != CUDA_SUCCESS) {
    pool->used.subtract(bytes);
    return status;
  }
  place.block->pool = pool;
  return store(out, place.base);
}

// A null pool means the device's current one.
CUresult allocate_in_order(CUdeviceptr* out, std::size_t bytes, CUmemoryPool pool, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return store(out, CUdeviceptr{0});
  if (stream->capture) {
    Operation allocation;
    SIM_TRY(make_allocation(pool ? pool->device : stream->context->device, bytes, &allocation));
    *out = allocation.address;
    return capture_operation(stream, std::move(allocation));
  }
  if (!pool) pool = current_pools[stream->context->device];
  if (!pool) {
    const std::lock_guard lock(pools_lock);
    pool = current_pool(stream->context->device);
  }
  SIM_TRY(check_pool(pool));
  if (pool->is_imported) return CUDA_ERROR_INVALID_VALUE;
  put_on(stream, std::monostate{});
  return take_from(pool, bytes, stream, out);
}

CUresult allocate_async(CUdeviceptr* out, std::size_t bytes, CUstream stream) {
  return allocate_in_order(out, bytes, nullptr, stream);
}

CUresult allocate_from_pool(CUdeviceptr* out, std::size_t bytes, CUmemoryPool pool, CUstream stream) {
  return pool ? allocate_in_order(out, bytes, pool, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult free_async(CUdeviceptr address, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (!address) return CUDA_SUCCESS;
  if (stream->capture) {
    Operation release;
    SIM_TRY(make_release(address, &release));
    return capture_operation(stream, std::move(release));
  }
  const Place place = heap_find(address);
  if (place.is_live() && place.kind == MemoryKind::managed) return CUDA_ERROR_NOT_SUPPORTED;
  return free_device_memory(address, stream);
}

CUresult create_pool(CUmemoryPool* out, const CUmemPoolProps* properties) {
  if (!out || !properties || properties->allocType == CU_MEM_ALLOCATION_TYPE_INVALID) return CUDA_ERROR_INVALID_VALUE;
  const bool on_device = properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const CUdevice device = on_device ? properties->location.id : 0;
  SIM_TRY(check_device(device));
  return store(out, pools.create({.device = device, .is_on_host = !on_device}));
}

CUresult destroy_pool(CUmemoryPool pool) {
  const std::lock_guard lock(pools_lock);
  SIM_TRY(check_pool(pool));
  if (pool == default_pools[pool->device] || pool == host_pool) return CUDA_ERROR_INVALID_VALUE;
  for (auto& current : current_pools) {
    if (current == pool) current = nullptr;
  }
  std::atomic_ref(pool->is_destroyed) = true;
  retire_if_finished(pool);
  return CUDA_SUCCESS;
}

template <CUmemoryPool (*Select)(CUdevice)>
CUresult get_device_pool(CUmemoryPool* out, CUdevice device) {
  SIM_TRY(check_device(device));
  const std::lock_guard lock(pools_lock);
  return store(out, Select(device));
}

CUresult set_device_pool(CUdevice device, CUmemoryPool pool) {
  SIM_TRY(check_device(device));
  const std::lock_guard lock(pools_lock);
  SIM_TRY(check_pool(pool));
  return store(&current_pools[device], pool);
}

template <CUmemoryPool (*Select)(CUdevice)>
CUresult get_location_pool(CUmemoryPool* out, const CUmemLocation* location) {
  if (!location) return CUDA_ERROR_INVALID_VALUE;
  if (location->type == CU_MEM_LOCATION_TYPE_DEVICE) return get_device_pool<Select>(out, location->id);
  const std::lock_guard lock(pools_lock);
  if (!host_pool) host_pool = pools.create({.is_on_host = true});
  return store(out, host_pool);
}

CUresult set_location_pool(const CUmemLocation* location, CUmemAllocationType /*type*/, CUmemoryPool pool) {
  return location ? set_device_pool(location->id, pool) : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* out) {
  const std::lock_guard lock(pools_lock);
  SIM_TRY(check_pool(pool));
  auto* bytes = static_cast<cuuint64_t*>(out);
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return store(bytes, pool->release_threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return store(bytes, pool->reserved);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return store(bytes, pool->reserved_peak);
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return store(bytes, pool->used.sum());
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return store(bytes, std::max(pool->used_peak, pool->used.sum()));
    default: return store(static_cast<int*>(out), 1);  // The reuse policies are always on.
  }
}

CUresult set_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  const std::lock_guard lock(pools_lock);
  SIM_TRY(check_pool(pool));
  if (!value) return CUDA_ERROR_INVALID_VALUE;
  worth_trimming = true;
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return store(&pool->release_threshold, *static_cast<cuuint64_t*>(value));
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return store(&pool->reserved_peak, pool->reserved);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return store(&pool->used_peak, pool->used.sum());
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return CUDA_ERROR_INVALID_VALUE;
    default: return CUDA_SUCCESS;
  }
}

CUresult trim_to(CUmemoryPool pool, std::size_t keep) {
  const std::lock_guard lock(pools_lock);
  SIM_TRY(check_pool(pool));
  shrink(pool, keep);
  return CUDA_SUCCESS;
}

CUresult export_pool(void* out, CUmemoryPool pool, CUmemAllocationHandleType type) {
  SIM_TRY(check_pool(pool));
  return export_descriptor(out, type, 0);
}

CUresult import_pool(CUmemoryPool* out, void* handle, CUmemAllocationHandleType type) {
  std::size_t unused = 0;
  SIM_TRY(import_descriptor(handle, type, &unused));
  return out ? store(out, pools.create({.is_imported = true})) : CUDA_ERROR_INVALID_VALUE;
}

CUresult export_pointer(CUmemPoolPtrExportData* out, CUdeviceptr address) {
  const Place place = heap_find(address);
  if (!place.is_live() || place.kind != MemoryKind::pool) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(store(out, CUmemPoolPtrExportData{}));
  const std::array<std::size_t, 3> contents{place.block->bytes, place.base, place.block->generation};
  std::memcpy(out, contents.data(), sizeof contents);
  return CUDA_SUCCESS;
}

CUresult import_pointer(CUdeviceptr* out, CUmemoryPool pool, CUmemPoolPtrExportData* exported) {
  SIM_TRY(check_pool(pool));
  if (!out || !exported || !pool->is_imported) return CUDA_ERROR_INVALID_VALUE;
  std::size_t bytes = 0;
  std::memcpy(&bytes, exported, sizeof bytes);
  return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : take_from(pool, bytes, nullptr, out);
}

}  // namespace

CUresult free_pool_memory(const Place& place, CUstream stream) {
  const Block block = *place.block;
  if (!release_in_order(place, stream)) return CUDA_ERROR_INVALID_VALUE;
  block.pool->used.subtract(block.bytes);
  if (!worth_trimming) worth_trimming = true;
  if (std::atomic_ref(block.pool->is_destroyed)) {
    const std::lock_guard lock(pools_lock);
    retire_if_finished(block.pool);
  }
  return CUDA_SUCCESS;
}

void trim_pools() {
  if (!worth_trimming.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(pools_lock);
  worth_trimming = false;
  pools.for_each([](CUmemoryPool pool) { shrink(pool, pool->release_threshold); });
}

bool pool_has_room_for(CUdevice device, std::size_t bytes) {
  const std::lock_guard lock(pools_lock);
  bool has_room = false;
  pools.for_each(
      [&](CUmemoryPool pool) { has_room |= pool->device == device && pool->reserved >= pool->used.sum() + bytes; });
  return has_room;
}

SIM_EXPORT_PTSZ(cuMemAllocAsync, 11020, action, allocate_async);
SIM_EXPORT_PTSZ(cuMemAllocFromPoolAsync, 11020, action, allocate_from_pool);
SIM_EXPORT_PTSZ(cuMemFreeAsync, 11020, action, free_async);
SIM_EXPORT(cuMemPoolCreate, 11020, action, create_pool);
SIM_EXPORT(cuMemPoolDestroy, 11020, action, destroy_pool);
SIM_EXPORT(cuDeviceGetDefaultMemPool, 11020, query, get_device_pool<default_pool>);
SIM_EXPORT(cuDeviceGetMemPool, 11020, query, get_device_pool<current_pool>);
SIM_EXPORT(cuDeviceSetMemPool, 11020, action, set_device_pool);
SIM_EXPORT(cuMemGetDefaultMemPool, 13000, query, get_location_pool<default_pool>);
SIM_EXPORT(cuMemGetMemPool, 13000, query, get_location_pool<current_pool>);
SIM_EXPORT(cuMemSetMemPool, 13000, action, set_location_pool);
SIM_EXPORT(cuMemPoolGetAttribute, 11020, query, get_pool_attribute);
SIM_EXPORT(cuMemPoolSetAttribute, 11020, action, set_attribute);
SIM_EXPORT(cuMemPoolSetAccess, 11020, action, check_pool);
SIM_EXPORT(cuMemPoolTrimTo, 11020, action, trim_to);
SIM_EXPORT(cuMemPoolExportToShareableHandle, 11020, action, export_pool);
SIM_EXPORT(cuMemPoolImportFromShareableHandle, 11020, action, import_pool);
SIM_EXPORT(cuMemPoolExportPointer, 11020, action, export_pointer);
SIM_EXPORT(cuMemPoolImportPointer, 11020, action, import_pointer);

}  // namespace sim
