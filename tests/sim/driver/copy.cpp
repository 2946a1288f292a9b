// The calls that copy. Each describes its work as a box, which is also what a graph keeps.
#include <cstring>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/heap.h"
#include "tests/sim/driver/transfer.h"

namespace sim {
namespace {

using std::size_t;

// One end of a copy of a single row.
struct Row {
  CUmemorytype type;
  CUdeviceptr address;
  CUarray array = nullptr;
  size_t offset = 0;

  void* host() const { return type == CU_MEMORYTYPE_HOST ? pointer_to(address) : nullptr; }
  CUdeviceptr device() const { return type == CU_MEMORYTYPE_HOST ? 0 : address; }
};

Row in_array(CUarray array, size_t offset) { return {CU_MEMORYTYPE_ARRAY, 0, array, offset}; }

Copy box_of(const Row& to, const Row& from, size_t bytes) {
  Copy box{};
  box.srcMemoryType = from.type;
  box.srcHost = from.host();
  box.srcDevice = from.device();
  box.srcArray = from.array;
  box.srcXInBytes = from.offset;
  box.dstMemoryType = to.type;
  box.dstHost = to.host();
  box.dstDevice = to.device();
  box.dstArray = to.array;
  box.dstXInBytes = to.offset;
  box.WidthInBytes = bytes;
  box.Height = box.Depth = 1;
  return box;
}

Copy box_of(const CUDA_MEMCPY3D& box) { return box; }

// It differs only in having contexts where the other has reserved fields.
Copy box_of(CUDA_MEMCPY3D_PEER peer) {
  static_assert(sizeof peer == sizeof(Copy));
  peer.srcContext = peer.dstContext = nullptr;
  Copy box{};
  std::memcpy(&box, &peer, sizeof box);
  return box;
}

Copy box_of(const CUDA_MEMCPY2D& flat) {
  Copy box = box_of({flat.dstMemoryType, flat.dstDevice, flat.dstArray, flat.dstXInBytes},
                    {flat.srcMemoryType, flat.srcDevice, flat.srcArray, flat.srcXInBytes}, flat.WidthInBytes);
  box.srcHost = flat.srcHost;
  box.srcY = flat.srcY;
  box.srcPitch = flat.srcPitch;
  box.dstHost = flat.dstHost;
  box.dstY = flat.dstY;
  box.dstPitch = flat.dstPitch;
  box.Height = flat.Height;
  return box;
}

enum class Direction { inferred, to_device, to_host, within_device };

Copy box_of(Direction way, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  if (way == Direction::inferred) return box_of({CU_MEMORYTYPE_UNIFIED, to}, {CU_MEMORYTYPE_UNIFIED, from}, bytes);
  return box_of({way == Direction::to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE, to},
                {way == Direction::to_device ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE, from}, bytes);
}

template <Direction Way>
CUresult copy_row_async(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return transfer(box_of(Way, to, from, bytes), stream, CopyCall::async);
}

template <Direction Way>
CUresult copy_row(CUstream stream, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return transfer(box_of(Way, to, from, bytes), stream, CopyCall::blocking);
}

CUresult copy_peer_async(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                         size_t bytes, CUstream stream) {
  return copy_row_async<Direction::within_device>(to, from, bytes, stream);
}

CUresult copy_peer(CUstream stream, CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from,
                   CUcontext /*from_context*/, size_t bytes) {
  return copy_row<Direction::within_device>(stream, to, from, bytes);
}

CUresult copy_batch(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* bytes, size_t count,
                    const void* /*attributes*/, const size_t* /*starts*/, size_t /*attribute_count*/, CUstream stream) {
  if (!to || !from || !bytes) return CUDA_ERROR_INVALID_VALUE;
  for (size_t i = 0; i < count; ++i) SIM_TRY(copy_row_async<Direction::inferred>(to[i], from[i], bytes[i], stream));
  return CUDA_SUCCESS;
}

CUresult copy_batch_v1(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* bytes, size_t count,
                       const void* attributes, const size_t* starts, size_t attribute_count, size_t* /*culprit*/,
                       CUstream stream) {
  return copy_batch(to, from, bytes, count, attributes, starts, attribute_count, stream);
}

CUresult copy_to_array_async(CUarray to, size_t offset, CUdeviceptr from, size_t bytes, CUstream stream) {
  return transfer(box_of(in_array(to, offset), {CU_MEMORYTYPE_HOST, from}, bytes), stream, CopyCall::async);
}

CUresult copy_from_array_async(CUdeviceptr to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  return transfer(box_of({CU_MEMORYTYPE_HOST, to}, in_array(from, offset), bytes), stream, CopyCall::async);
}

template <CUmemorytype From>
CUresult copy_to_array(CUstream stream, CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return transfer(box_of(in_array(to, offset), {From, from}, bytes), stream, CopyCall::blocking);
}

template <CUmemorytype To>
CUresult copy_from_array(CUstream stream, CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return transfer(box_of({To, to}, in_array(from, offset), bytes), stream, CopyCall::blocking);
}

CUresult copy_between_arrays(CUstream stream, CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                             size_t bytes) {
  return transfer(box_of(in_array(to, to_offset), in_array(from, from_offset), bytes), stream, CopyCall::blocking);
}

template <class Request>
CUresult copy_box_async(const Request* box, CUstream stream) {
  return box ? transfer(box_of(*box), stream, CopyCall::async) : CUDA_ERROR_INVALID_VALUE;
}

template <class Request>
CUresult copy_box(CUstream stream, const Request* box) {
  return box ? transfer(box_of(*box), stream, CopyCall::blocking) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

SIM_EXPORT_PTDS(cuMemcpy, 4000, action, copy_row<Direction::inferred>);
SIM_EXPORT_PTDS(cuMemcpyHtoD_v2, 3020, action, copy_row<Direction::to_device>);
SIM_EXPORT_PTDS(cuMemcpyDtoH_v2, 3020, action, copy_row<Direction::to_host>);
SIM_EXPORT_PTDS(cuMemcpyDtoD_v2, 3020, action, copy_row<Direction::within_device>);
SIM_EXPORT_PTDS(cuMemcpyPeer, 4000, action, copy_peer);
SIM_EXPORT_PTDS(cuMemcpy2D_v2, 3020, action, copy_box<CUDA_MEMCPY2D>);
SIM_EXPORT_PTDS(cuMemcpy2DUnaligned_v2, 3020, action, copy_box<CUDA_MEMCPY2D>);
SIM_EXPORT_PTDS(cuMemcpy3D_v2, 3020, action, copy_box<CUDA_MEMCPY3D>);
SIM_EXPORT_PTSZ(cuMemcpyAsync, 4000, action, copy_row_async<Direction::inferred>);
SIM_EXPORT_PTSZ(cuMemcpyHtoDAsync_v2, 3020, action, copy_row_async<Direction::to_device>);
SIM_EXPORT_PTSZ(cuMemcpyDtoHAsync_v2, 3020, action, copy_row_async<Direction::to_host>);
SIM_EXPORT_PTSZ(cuMemcpyDtoDAsync_v2, 3020, action, copy_row_async<Direction::within_device>);
SIM_EXPORT_PTSZ(cuMemcpyPeerAsync, 4000, action, copy_peer_async);
SIM_EXPORT_PTSZ(cuMemcpy2DAsync_v2, 3020, action, copy_box_async<CUDA_MEMCPY2D>);
SIM_EXPORT_PTSZ(cuMemcpy3DAsync_v2, 3020, action, copy_box_async<CUDA_MEMCPY3D>);
SIM_EXPORT_PTDS(cuMemcpy3DPeer, 4000, action, copy_box<CUDA_MEMCPY3D_PEER>);
SIM_EXPORT_PTSZ(cuMemcpy3DPeerAsync, 4000, action, copy_box_async<CUDA_MEMCPY3D_PEER>);
SIM_EXPORT_PTSZ(cuMemcpyBatchAsync, 12080, action, copy_batch_v1);
SIM_EXPORT_PTSZ(cuMemcpyBatchAsync_v2, 13000, action, copy_batch);
SIM_EXPORT_PTDS(cuMemcpyHtoA_v2, 3020, action, copy_to_array<CU_MEMORYTYPE_HOST>);
SIM_EXPORT_PTDS(cuMemcpyDtoA_v2, 3020, action, copy_to_array<CU_MEMORYTYPE_DEVICE>);
SIM_EXPORT_PTDS(cuMemcpyAtoH_v2, 3020, action, copy_from_array<CU_MEMORYTYPE_HOST>);
SIM_EXPORT_PTDS(cuMemcpyAtoD_v2, 3020, action, copy_from_array<CU_MEMORYTYPE_DEVICE>);
SIM_EXPORT_PTDS(cuMemcpyAtoA_v2, 3020, action, copy_between_arrays);
SIM_EXPORT_PTSZ(cuMemcpyHtoAAsync_v2, 3020, action, copy_to_array_async);
SIM_EXPORT_PTSZ(cuMemcpyAtoHAsync_v2, 3020, action, copy_from_array_async);

}  // namespace sim
