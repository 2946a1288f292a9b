// What the kinds of linear memory offer one another.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <optional>

#include "tests/sim/driver/heap.h"

namespace sim {

struct Range {
  CUdeviceptr base;
  std::size_t bytes;
  CUcontext context;
  CUdevice device;
};

// Shared memory is pinned, registered or managed: both sides reach it.
enum class Residence { device, shared, pageable };

Residence residence_of(CUdeviceptr address);
// Work for a graph may name memory that a graph has yet to allocate.
bool is_known_memory(CUdeviceptr address, std::size_t bytes, bool for_graph);
// Whether the address is the GPU's, and a kernel would fault on it. A freed block's page may outlast it.
bool is_unmapped(CUdeviceptr address);

// Frees whatever cuMemFree accepts: device, managed, pool and graph memory. The stream is null for a free at once.
CUresult free_device_memory(CUdeviceptr address, CUstream stream);
CUresult free_pool_memory(const Place& place, CUstream stream);
CUresult free_graph_memory(const Place& place, CUstream stream);

std::optional<Range> find_host_registration(CUdeviceptr address);
std::optional<Range> find_vmm_mapping(CUdeviceptr address);

// Gives back what pools hold above their release thresholds, as every synchronisation does.
void trim_pools();
// Whether a pool still holds this much that is not in use.
bool pool_has_room_for(CUdevice device, std::size_t bytes);

}  // namespace sim
