#include "tests/sim/driver/device.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/shards.h"

namespace sim {
namespace {

constinit std::array<ShardedBytes, kMaxDevices> usage{};
constinit std::array<int, kMaxDevices> physical_index{};
constinit int visible_count = 0;
constinit std::size_t capacity = 0;
constinit bool acts_old = false;

std::size_t setting(const char* variable, std::size_t fallback) {
  const char* text = std::getenv(variable);
  if (!text || !*text) return fallback;
  const std::string_view digits = text;
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc{} && end == digits.end()) return value;
  std::fprintf(stderr, "CUDA simulator: %s=%s is not a whole number; using %zu\n", variable, text, fallback);
  return fallback;
}

// Like the real driver, stops at the first entry that names no GPU.
void select_visible(std::string_view list, int installed) {
  while (visible_count < installed) {
    int index = -1;
    std::from_chars(list.begin(), list.end(), index);
    if (index < 0 || index >= installed) return;
    physical_index[visible_count++] = index;
    const std::size_t comma = list.find(',');
    if (comma == std::string_view::npos) return;
    list.remove_prefix(comma + 1);
  }
}

CUresult get_count(int* out) { return store(out, visible_count); }

CUresult get_device(CUdevice* out, int ordinal) {
  SIM_TRY(check_device(ordinal));
  return store(out, ordinal);
}

CUresult get_name(char* out, int length, CUdevice device) {
  SIM_TRY(check_device(device));
  if (!out || length <= 0) return CUDA_ERROR_INVALID_VALUE;
  std::snprintf(out, length, "Simulated GPU");
  return CUDA_SUCCESS;
}

CUresult get_uuid(CUuuid* out, CUdevice device) {
  SIM_TRY(check_device(device));
  CUuuid uuid{{0, 's', 'i', 'm', 'u', 'l', 'a', 't', 'e', 'd', ' ', 'g', 'p', 'u', ' ', 0}};
  // Both ends differ, so that an abbreviation still tells two GPUs apart.
  uuid.bytes[0] = uuid.bytes[sizeof uuid.bytes - 1] = static_cast<char>(physical_index[device] + 1);
  return store(out, uuid);
}

CUresult get_bus_id(char* out, int length, CUdevice device) {
  SIM_TRY(check_device(device));
  if (!out || length <= 0) return CUDA_ERROR_INVALID_VALUE;
  std::snprintf(out, length, "0000:%02X:00.0", physical_index[device] + 1);
  return CUDA_SUCCESS;
}

CUresult get_total_memory(std::size_t* out, CUdevice device) {
  SIM_TRY(check_device(device));
  return store(out, capacity);
}

int attribute_value(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return physical_index[device] + 1;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: return 1;
    default: return 0;
  }
}

CUresult get_device_attribute(int* out, CUdevice_attribute attribute, CUdevice device) {
  SIM_TRY(check_device(device));
  return store(out, attribute_value(attribute, device));
}

CUresult can_access_peer(int* out, CUdevice device, CUdevice peer) {
  SIM_TRY(check_device(device));
  SIM_TRY(check_device(peer));
  return store(out, device != peer);
}

}  // namespace

void discover_devices() {
  const int installed = static_cast<int>(std::min<std::size_t>(setting("GPULEAK_SIM_GPUS", 1), kMaxDevices));
  capacity = setting("GPULEAK_SIM_MEMORY", kMiB * 1024 * 80);
  acts_old = setting("GPULEAK_SIM_OLD_DRIVER", 0) != 0;
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) return select_visible(list, installed);
  for (; visible_count < installed; ++visible_count) physical_index[visible_count] = visible_count;
}

bool is_old_driver() { return acts_old; }

int device_count() { return visible_count; }

CUresult check_device(CUdevice device) {
  return device >= 0 && device < visible_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

std::size_t total_memory() { return capacity; }

std::size_t free_memory(CUdevice device) { return capacity - std::min(capacity, usage[device].sum()); }

CUresult charge(CUdevice device, std::size_t bytes) {
  if (bytes > capacity) return CUDA_ERROR_OUT_OF_MEMORY;
  if (!usage[device].add(bytes) || usage[device].sum() <= capacity) return CUDA_SUCCESS;
  refund(device, bytes);
  return CUDA_ERROR_OUT_OF_MEMORY;
}

void refund(CUdevice device, std::size_t bytes) { usage[device].subtract(bytes); }

SIM_EXPORT(cuDeviceGetCount, 2000, query, get_count);
SIM_EXPORT(cuDeviceGet, 2000, query, get_device);
SIM_EXPORT(cuDeviceGetName, 2000, query, get_name);
SIM_EXPORT(cuDeviceGetUuid, 9020, query, get_uuid);
SIM_EXPORT(cuDeviceGetUuid_v2, 11040, query, get_uuid);
SIM_EXPORT(cuDeviceGetPCIBusId, 4010, query, get_bus_id);
SIM_EXPORT(cuDeviceTotalMem_v2, 3020, query, get_total_memory);
SIM_EXPORT(cuDeviceGetAttribute, 2000, query, get_device_attribute);
SIM_EXPORT(cuDeviceCanAccessPeer, 4000, query, can_access_peer);

}  // namespace sim
