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

// Frees whatever cuMemFree accepts: device, managed, pool and graph memory.
CUresult free_device_memory(CUdeviceptr address);
CUresult free_pool_memory(const Place& place);
CUresult free_graph_memory(const Place& place);

std::optional<Range> find_host_registration(CUdeviceptr address);
std::optional<Range> find_vmm_mapping(CUdeviceptr address);

// Gives back what pools hold above their release thresholds, as every synchronisation does.
void trim_pools();

}  // namespace sim
