// Linear memory, pools, IPC and what is shared with graphics APIs.
#include <array>

#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

using std::size_t;

CUresult allocate_pitched(const Driver& driver, CUdeviceptr* out, size_t* pitch, size_t width, size_t height) {
  constexpr unsigned kElementBytes = 4;
  return driver.cuMemAllocPitch(out, pitch, width, height, kElementBytes);
}

CUresult allocate_3d(const Driver& driver, cudaPitchedPtr* out, cudaExtent extent) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  CUdeviceptr address = 0;
  size_t pitch = 0;
  SIM_TRY(allocate_pitched(driver, &address, &pitch, extent.width, extent.height * extent.depth));
  *out = {reinterpret_cast<void*>(address), pitch, extent.width, extent.height};
  return CUDA_SUCCESS;
}

CUresult allocate_pinned(const Driver& driver, void** out, size_t bytes) {
  return driver.cuMemHostAlloc(out, bytes, 0);
}

CUresult get_pointer_attributes(const Driver& driver, cudaPointerAttributes* out, const void* pointer) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  *out = {};
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                    CU_POINTER_ATTRIBUTE_HOST_POINTER};
  std::array<void*, wanted.size()> fields{&type, &is_managed, &out->device, &out->devicePointer, &out->hostPointer};
  SIM_TRY(driver.cuPointerGetAttributes(wanted.size(), wanted.data(), fields.data(), address_of(pointer)));
  out->type = is_managed ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
  return CUDA_SUCCESS;
}

#if CUDART_VERSION >= 13000
CUresult prefetch(const Driver& driver, CUdeviceptr address, size_t bytes, cudaMemLocation target, unsigned /*flags*/,
                  CUstream stream) {
  return driver.cuMemPrefetchAsync(address, bytes, target.id, stream);
}

CUresult advise(const Driver& driver, CUdeviceptr address, size_t bytes, CUmem_advise advice, cudaMemLocation target) {
  return driver.cuMemAdvise(address, bytes, advice, target.id);
}
#else
constexpr auto prefetch = SIM_SAME_AS(cuMemPrefetchAsync);
constexpr auto advise = SIM_SAME_AS(cuMemAdvise);
#endif

}  // namespace

SIM_EXPORT(cudaMalloc, first, SIM_SAME_AS(cuMemAlloc));
SIM_EXPORT(cudaMallocPitch, first, allocate_pitched);
SIM_EXPORT(cudaMalloc3D, first, allocate_3d);
SIM_EXPORT(cudaMallocManaged, first, SIM_SAME_AS(cuMemAllocManaged));
SIM_EXPORT(cudaFree, first, SIM_SAME_AS(cuMemFree));
SIM_EXPORT(cudaMallocHost, first, allocate_pinned);
SIM_EXPORT(cudaHostAlloc, first, SIM_SAME_AS(cuMemHostAlloc));
SIM_EXPORT(cudaFreeHost, first, SIM_SAME_AS(cuMemFreeHost));
SIM_EXPORT(cudaHostRegister, first, SIM_SAME_AS(cuMemHostRegister));
SIM_EXPORT(cudaHostUnregister, first, SIM_SAME_AS(cuMemHostUnregister));
SIM_EXPORT(cudaHostGetDevicePointer, first, SIM_SAME_AS(cuMemHostGetDevicePointer));
SIM_EXPORT(cudaHostGetFlags, first, SIM_SAME_AS(cuMemHostGetFlags));
SIM_EXPORT(cudaImportExternalMemory, first, SIM_SAME_AS(cuImportExternalMemory));
SIM_EXPORT(cudaExternalMemoryGetMappedBuffer, first, SIM_SAME_AS(cuExternalMemoryGetMappedBuffer));
SIM_EXPORT(cudaDestroyExternalMemory, first, SIM_SAME_AS(cuDestroyExternalMemory));
SIM_EXPORT(cudaImportExternalSemaphore, first, SIM_SAME_AS(cuImportExternalSemaphore));
SIM_EXPORT(cudaDestroyExternalSemaphore, first, SIM_SAME_AS(cuDestroyExternalSemaphore));
#if CUDART_VERSION >= 13000
SIM_EXPORT_PTSZ(cudaSignalExternalSemaphoresAsync, on_demand, SIM_SAME_AS(cuSignalExternalSemaphoresAsync));
SIM_EXPORT_PTSZ(cudaWaitExternalSemaphoresAsync, on_demand, SIM_SAME_AS(cuWaitExternalSemaphoresAsync));
#else
SIM_EXPORT_PTSZ(cudaSignalExternalSemaphoresAsync_v2, on_demand, SIM_SAME_AS(cuSignalExternalSemaphoresAsync));
SIM_EXPORT_PTSZ(cudaWaitExternalSemaphoresAsync_v2, on_demand, SIM_SAME_AS(cuWaitExternalSemaphoresAsync));
#endif
SIM_EXPORT(cudaGraphicsGLRegisterBuffer, first, SIM_SAME_AS(cuGraphicsGLRegisterBuffer));
SIM_EXPORT(cudaGraphicsGLRegisterImage, first, SIM_SAME_AS(cuGraphicsGLRegisterImage));
SIM_EXPORT(cudaGraphicsUnregisterResource, first, SIM_SAME_AS(cuGraphicsUnregisterResource));
SIM_EXPORT(cudaMemGetInfo, first, SIM_SAME_AS(cuMemGetInfo));
SIM_EXPORT(cudaPointerGetAttributes, on_demand, get_pointer_attributes);
SIM_EXPORT(cudaMemAdvise, first, advise);
SIM_EXPORT_PTSZ(cudaMemPrefetchAsync, on_demand, prefetch);

SIM_EXPORT_PTSZ(cudaMallocAsync, on_demand, SIM_SAME_AS(cuMemAllocAsync));
SIM_EXPORT_PTSZ(cudaMallocFromPoolAsync, on_demand, SIM_SAME_AS(cuMemAllocFromPoolAsync));
SIM_EXPORT_PTSZ(cudaFreeAsync, on_demand, SIM_SAME_AS(cuMemFreeAsync));
SIM_EXPORT(cudaMemPoolCreate, first, SIM_SAME_AS(cuMemPoolCreate));
SIM_EXPORT(cudaMemPoolDestroy, on_demand, SIM_SAME_AS(cuMemPoolDestroy));
SIM_EXPORT(cudaMemPoolGetAttribute, on_demand, SIM_SAME_AS(cuMemPoolGetAttribute));
SIM_EXPORT(cudaMemPoolSetAttribute, on_demand, SIM_SAME_AS(cuMemPoolSetAttribute));
SIM_EXPORT(cudaMemPoolSetAccess, on_demand, SIM_SAME_AS(cuMemPoolSetAccess));
SIM_EXPORT(cudaMemPoolTrimTo, on_demand, SIM_SAME_AS(cuMemPoolTrimTo));
SIM_EXPORT(cudaMemPoolExportToShareableHandle, on_demand, SIM_SAME_AS(cuMemPoolExportToShareableHandle));
SIM_EXPORT(cudaMemPoolImportFromShareableHandle, first, SIM_SAME_AS(cuMemPoolImportFromShareableHandle));
SIM_EXPORT(cudaMemPoolExportPointer, on_demand, SIM_SAME_AS(cuMemPoolExportPointer));
SIM_EXPORT(cudaMemPoolImportPointer, first, SIM_SAME_AS(cuMemPoolImportPointer));
SIM_EXPORT(cudaDeviceGetDefaultMemPool, on_demand, SIM_SAME_AS(cuDeviceGetDefaultMemPool));
SIM_EXPORT(cudaDeviceGetMemPool, on_demand, SIM_SAME_AS(cuDeviceGetMemPool));
SIM_EXPORT(cudaDeviceSetMemPool, on_demand, SIM_SAME_AS(cuDeviceSetMemPool));
#if CUDART_VERSION >= 13000
SIM_EXPORT(cudaMemGetDefaultMemPool, on_demand, SIM_SAME_AS(cuMemGetDefaultMemPool));
SIM_EXPORT(cudaMemGetMemPool, on_demand, SIM_SAME_AS(cuMemGetMemPool));
SIM_EXPORT(cudaMemSetMemPool, on_demand, SIM_SAME_AS(cuMemSetMemPool));
#endif

SIM_EXPORT(cudaIpcGetMemHandle, first, SIM_SAME_AS(cuIpcGetMemHandle));
SIM_EXPORT(cudaIpcOpenMemHandle, first, SIM_SAME_AS(cuIpcOpenMemHandle));
SIM_EXPORT(cudaIpcCloseMemHandle, first, SIM_SAME_AS(cuIpcCloseMemHandle));
SIM_EXPORT(cudaIpcGetEventHandle, first, SIM_SAME_AS(cuIpcGetEventHandle));
SIM_EXPORT(cudaIpcOpenEventHandle, first, SIM_SAME_AS(cuIpcOpenEventHandle));

}  // namespace sim
