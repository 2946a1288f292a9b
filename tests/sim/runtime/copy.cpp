// Copies and fills.
#include "tests/sim/runtime/copy.h"

#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

using std::size_t;

CUresult copy(const Driver& driver, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToDevice: return driver.cuMemcpyHtoD(address_of(to), from, bytes);
    case cudaMemcpyDeviceToHost: return driver.cuMemcpyDtoH(to, address_of(from), bytes);
    case cudaMemcpyDeviceToDevice: return driver.cuMemcpyDtoD(address_of(to), address_of(from), bytes);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault: return driver.cuMemcpy(address_of(to), address_of(from), bytes);
  }
  return runtime_error(cudaErrorInvalidMemcpyDirection);
}

CUresult copy_async(const Driver& driver, void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                    CUstream stream) {
  switch (kind) {
    case cudaMemcpyHostToDevice: return driver.cuMemcpyHtoDAsync(address_of(to), from, bytes, stream);
    case cudaMemcpyDeviceToHost: return driver.cuMemcpyDtoHAsync(to, address_of(from), bytes, stream);
    case cudaMemcpyDeviceToDevice: return driver.cuMemcpyDtoDAsync(address_of(to), address_of(from), bytes, stream);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault: return driver.cuMemcpyAsync(address_of(to), address_of(from), bytes, stream);
  }
  return runtime_error(cudaErrorInvalidMemcpyDirection);
}

CUresult copy_peer(const Driver& driver, void* to, int /*to_device*/, const void* from, int /*from_device*/,
                   size_t bytes) {
  return copy(driver, to, from, bytes, cudaMemcpyDeviceToDevice);
}

CUresult copy_peer_async(const Driver& driver, void* to, int /*to_device*/, const void* from, int /*from_device*/,
                         size_t bytes, CUstream stream) {
  return copy_async(driver, to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

CUresult copy_3d(const Driver& driver, const cudaMemcpy3DParms* box) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D translated = translate_box(*box);
  return driver.cuMemcpy3D(&translated);
}

CUresult copy_3d_async(const Driver& driver, const cudaMemcpy3DParms* box, CUstream stream) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D translated = translate_box(*box);
  return driver.cuMemcpy3DAsync(&translated, stream);
}

cudaMemcpy3DParms flat_box(void* to, size_t to_pitch, void* from, size_t from_pitch, size_t width, size_t height) {
  cudaMemcpy3DParms box{};
  box.dstPtr = {to, to_pitch, width, height};
  box.srcPtr = {from, from_pitch, width, height};
  box.extent = {width, height, 1};
  return box;
}

CUresult copy_2d(const Driver& driver, void* to, size_t to_pitch, void* from, size_t from_pitch, size_t width,
                 size_t height) {
  const cudaMemcpy3DParms box = flat_box(to, to_pitch, from, from_pitch, width, height);
  return copy_3d(driver, &box);
}

CUresult copy_2d_async(const Driver& driver, void* to, size_t to_pitch, void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind /*kind*/, CUstream stream) {
  const cudaMemcpy3DParms box = flat_box(to, to_pitch, from, from_pitch, width, height);
  return copy_3d_async(driver, &box, stream);
}

CUresult copy_to_array_async(const Driver& driver, cudaArray_t to, size_t /*x*/, size_t /*y*/, void* from, size_t pitch,
                             size_t width, size_t height, cudaMemcpyKind /*kind*/, CUstream stream) {
  cudaMemcpy3DParms box = flat_box(nullptr, 0, from, pitch, width, height);
  box.dstArray = to;
  return copy_3d_async(driver, &box, stream);
}

CUresult copy_from_array_async(const Driver& driver, void* to, size_t pitch, cudaArray_t from, size_t /*x*/,
                               size_t /*y*/, size_t width, size_t height, cudaMemcpyKind /*kind*/, CUstream stream) {
  cudaMemcpy3DParms box = flat_box(to, pitch, nullptr, 0, width, height);
  box.srcArray = from;
  return copy_3d_async(driver, &box, stream);
}

CUresult copy_to_array(const Driver& driver, cudaArray_t to, size_t /*x*/, size_t /*y*/, void* from, size_t pitch,
                       size_t width, size_t height) {
  cudaMemcpy3DParms box = flat_box(nullptr, 0, from, pitch, width, height);
  box.dstArray = to;
  return copy_3d(driver, &box);
}

CUresult copy_from_array(const Driver& driver, void* to, size_t pitch, cudaArray_t from, size_t /*x*/, size_t /*y*/,
                         size_t width, size_t height) {
  cudaMemcpy3DParms box = flat_box(to, pitch, nullptr, 0, width, height);
  box.srcArray = from;
  return copy_3d(driver, &box);
}

CUresult fill(const Driver& driver, CUdeviceptr to, int value, size_t bytes) {
  return driver.cuMemsetD8(to, value, bytes);
}

CUresult fill_async(const Driver& driver, CUdeviceptr to, int value, size_t bytes, CUstream stream) {
  return driver.cuMemsetD8Async(to, value, bytes, stream);
}

CUresult fill_2d(const Driver& driver, CUdeviceptr to, size_t pitch, int value, size_t width, size_t height) {
  return driver.cuMemsetD2D8(to, pitch, value, width, height);
}

CUresult fill_2d_async(const Driver& driver, CUdeviceptr to, size_t pitch, int value, size_t width, size_t height,
                       CUstream stream) {
  return driver.cuMemsetD2D8Async(to, pitch, value, width, height, stream);
}

CUresult fill_3d_async(const Driver& driver, cudaPitchedPtr to, int value, cudaExtent extent, CUstream stream) {
  for (size_t z = 0; z < extent.depth; ++z) {
    const CUdeviceptr slice = address_of(to.ptr) + z * to.ysize * to.pitch;
    SIM_TRY(fill_2d_async(driver, slice, to.pitch, value, extent.width, extent.height, stream));
  }
  return CUDA_SUCCESS;
}

CUresult fill_3d(const Driver& driver, cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill_3d_async(driver, to, value, extent, nullptr);
}

}  // namespace

// Arrays have no contents here, so their positions and widths, which count elements, need no conversion.
CUDA_MEMCPY3D translate_box(const cudaMemcpy3DParms& box) {
  CUDA_MEMCPY3D out{};
  out.srcMemoryType = box.srcArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
  out.srcArray = reinterpret_cast<CUarray>(box.srcArray);
  out.srcDevice = address_of(box.srcPtr.ptr);
  out.srcPitch = box.srcPtr.pitch;
  out.srcHeight = box.srcPtr.ysize;
  out.srcXInBytes = box.srcPos.x;
  out.srcY = box.srcPos.y;
  out.srcZ = box.srcPos.z;
  out.dstMemoryType = box.dstArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
  out.dstArray = reinterpret_cast<CUarray>(box.dstArray);
  out.dstDevice = address_of(box.dstPtr.ptr);
  out.dstPitch = box.dstPtr.pitch;
  out.dstHeight = box.dstPtr.ysize;
  out.dstXInBytes = box.dstPos.x;
  out.dstY = box.dstPos.y;
  out.dstZ = box.dstPos.z;
  out.WidthInBytes = box.extent.width;
  out.Height = box.extent.height;
  out.Depth = box.extent.depth;
  return out;
}

SIM_EXPORT_PTDS(cudaMemcpy, first, copy);
SIM_EXPORT_PTSZ(cudaMemcpyAsync, on_demand, copy_async);
SIM_EXPORT(cudaMemcpyPeer, first, copy_peer);
SIM_EXPORT(cudaMemcpyPeerAsync, on_demand, copy_peer_async);
SIM_EXPORT_PTDS(cudaMemcpy2D, first, copy_2d);
SIM_EXPORT_PTSZ(cudaMemcpy2DAsync, on_demand, copy_2d_async);
SIM_EXPORT_PTDS(cudaMemcpy2DToArray, first, copy_to_array);
SIM_EXPORT_PTDS(cudaMemcpy2DFromArray, first, copy_from_array);
SIM_EXPORT_PTSZ(cudaMemcpy2DToArrayAsync, on_demand, copy_to_array_async);
SIM_EXPORT_PTSZ(cudaMemcpy2DFromArrayAsync, on_demand, copy_from_array_async);
#if CUDART_VERSION >= 13000
SIM_EXPORT_PTSZ(cudaMemcpyBatchAsync, on_demand, SIM_SAME_AS(cuMemcpyBatchAsync));
#endif
SIM_EXPORT_PTDS(cudaMemcpy3D, first, copy_3d);
SIM_EXPORT_PTSZ(cudaMemcpy3DAsync, on_demand, copy_3d_async);
SIM_EXPORT_PTDS(cudaMemset, first, fill);
SIM_EXPORT_PTSZ(cudaMemsetAsync, on_demand, fill_async);
SIM_EXPORT_PTDS(cudaMemset2D, first, fill_2d);
SIM_EXPORT_PTSZ(cudaMemset2DAsync, on_demand, fill_2d_async);
SIM_EXPORT_PTDS(cudaMemset3D, first, fill_3d);
SIM_EXPORT_PTSZ(cudaMemset3DAsync, on_demand, fill_3d_async);

}  // namespace sim
