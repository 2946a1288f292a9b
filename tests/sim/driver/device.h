// The simulated GPUs and how much of their memory is taken.
#pragma once
#include <cuda.h>

#include <cstddef>

namespace sim {

inline constexpr int kMaxDevices = 16;
inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

// Reads GPULEAK_SIM_GPUS, GPULEAK_SIM_MEMORY, GPULEAK_SIM_OLD_DRIVER and CUDA_VISIBLE_DEVICES.
void discover_devices();
// Whether to act as a driver that cannot describe the parameters of a kernel.
bool is_old_driver();
int device_count();
CUresult check_device(CUdevice device);

std::size_t total_memory();
std::size_t free_memory(CUdevice device);
CUresult charge(CUdevice device, std::size_t bytes);
void refund(CUdevice device, std::size_t bytes);

}  // namespace sim
