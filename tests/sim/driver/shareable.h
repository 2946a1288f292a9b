// File descriptors that stand for a VMM allocation or a pool in another process. They carry a size, not the contents.
#pragma once
#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace sim {

inline CUresult export_descriptor(void* out, CUmemAllocationHandleType type, std::size_t bytes) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) return CUDA_ERROR_NOT_SUPPORTED;
  const int descriptor = memfd_create("simulated-gpu-memory", 0);
  if (descriptor < 0) return CUDA_ERROR_OPERATING_SYSTEM;
  if (write(descriptor, &bytes, sizeof bytes) != sizeof bytes) {
    close(descriptor);
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
  *static_cast<int*>(out) = descriptor;
  return CUDA_SUCCESS;
}

inline CUresult import_descriptor(void* handle, CUmemAllocationHandleType type, std::size_t* bytes) {
  if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) return CUDA_ERROR_NOT_SUPPORTED;
  const auto descriptor = static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
  return pread(descriptor, bytes, sizeof *bytes, 0) == sizeof *bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace sim
