// Copies and fills. They check their addresses and move real bytes; arrays have no contents.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tests/sim/driver/array.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

using std::size_t;

// One end of a transfer. A device end must be memory that the driver knows; any other may be pageable.
struct End {
  CUdeviceptr address;
  bool on_device;
  size_t pitch = 0;
  size_t rows_per_slice = 0;

  CUdeviceptr row(size_t y, size_t z) const { return address + (z * rows_per_slice + y) * pitch; }
};

struct Extent {
  size_t width;
  size_t height = 1;
  size_t depth = 1;

  bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

bool is_accessible(const End& end, const Extent& extent, CUstream stream) {
  const size_t bytes = end.row(extent.height - 1, extent.depth - 1) + extent.width - end.address;
  const Place place = heap_find(end.address);
  if (!place.block) return end.address != 0 && (!end.on_device || find_host_registration(end.address));
  if (place.kind == MemoryKind::reservation) {
    return find_vmm_mapping(end.address) && find_vmm_mapping(end.address + bytes - 1);
  }
  return place.holds(end.address, bytes) || (stream->capture && place.block->state == BlockState::dormant_in_graph);
}

CUresult transfer(End to, End from, Extent extent, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (extent.is_empty()) return CUDA_SUCCESS;
  if (!is_accessible(to, extent, stream) || !is_accessible(from, extent, stream)) return CUDA_ERROR_INVALID_VALUE;
  return submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, [=] {
    for (size_t z = 0; z < extent.depth; ++z) {
      for (size_t y = 0; y < extent.height; ++y) {
        std::memmove(pointer_to(to.row(y, z)), pointer_to(from.row(y, z)), extent.width);
      }
    }
  });
}

CUresult finish_copy(CUresult status) {
  if (status == CUDA_SUCCESS) wait_until_idle();
  return status;
}

enum class Direction { inferred, to_device, to_host, within_device };

template <Direction Way>
CUresult copy_async(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return transfer({to, Way == Direction::to_device || Way == Direction::within_device},
                  {from, Way == Direction::to_host || Way == Direction::within_device}, {bytes}, stream);
}

template <Direction Way>
CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return finish_copy(copy_async<Way>(to, from, bytes, nullptr));
}

CUresult copy_peer_async(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                         size_t bytes, CUstream stream) {
  return copy_async<Direction::within_device>(to, from, bytes, stream);
}

CUresult copy_peer(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                   size_t bytes) {
  return copy<Direction::within_device>(to, from, bytes);
}

CUresult copy_batch(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* bytes, size_t count,
                    const void* /*attributes*/, const size_t* /*starts*/, size_t /*attribute_count*/, CUstream stream) {
  if (!to || !from || !bytes) return CUDA_ERROR_INVALID_VALUE;
  for (size_t i = 0; i < count; ++i) SIM_TRY(copy_async<Direction::inferred>(to[i], from[i], bytes[i], stream));
  return CUDA_SUCCESS;
}

CUresult copy_batch_v1(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* bytes, size_t count,
                       const void* attributes, const size_t* starts, size_t attribute_count, size_t* /*culprit*/,
                       CUstream stream) {
  return copy_batch(to, from, bytes, count, attributes, starts, attribute_count, stream);
}

CUresult touch_array(CUarray array, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  SIM_TRY(check_array(array));
  return submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, [] {});
}

CUresult copy_to_array_async(CUarray to, size_t /*offset*/, CUdeviceptr /*from*/, size_t /*bytes*/, CUstream stream) {
  return touch_array(to, stream);
}

CUresult copy_from_array_async(CUdeviceptr /*to*/, CUarray from, size_t /*offset*/, size_t /*bytes*/, CUstream stream) {
  return touch_array(from, stream);
}

CUresult copy_to_array(CUarray to) { return finish_copy(touch_array(to, nullptr)); }

CUresult copy_from_array(CUdeviceptr /*to*/, CUarray from) { return finish_copy(touch_array(from, nullptr)); }

CUresult copy_between_arrays(CUarray to, size_t /*offset*/, CUarray from) {
  SIM_TRY(check_array(from));
  return copy_to_array(to);
}

End end_of(CUmemorytype type, const void* host, CUdeviceptr device, size_t pitch, size_t x, size_t y) {
  return {(type == CU_MEMORYTYPE_HOST ? address_of(host) : device) + y * pitch + x, type == CU_MEMORYTYPE_DEVICE,
          pitch};
}

template <class Request>
CUresult copy_box_async(const Request* box, CUstream handle) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  if (box->srcMemoryType == CU_MEMORYTYPE_ARRAY || box->dstMemoryType == CU_MEMORYTYPE_ARRAY) {
    if (box->srcMemoryType == CU_MEMORYTYPE_ARRAY) SIM_TRY(check_array(box->srcArray));
    return touch_array(box->dstMemoryType == CU_MEMORYTYPE_ARRAY ? box->dstArray : box->srcArray, handle);
  }
  End to = end_of(box->dstMemoryType, box->dstHost, box->dstDevice, box->dstPitch, box->dstXInBytes, box->dstY);
  End from = end_of(box->srcMemoryType, box->srcHost, box->srcDevice, box->srcPitch, box->srcXInBytes, box->srcY);
  Extent extent{box->WidthInBytes, box->Height};
  if constexpr (!std::is_same_v<Request, CUDA_MEMCPY2D>) {
    to.rows_per_slice = box->dstHeight;
    from.rows_per_slice = box->srcHeight;
    to.address = to.row(0, box->dstZ);
    from.address = from.row(0, box->srcZ);
    extent.depth = box->Depth;
  }
  return transfer(to, from, extent, handle);
}

template <class Request>
CUresult copy_box(const Request* box) {
  return finish_copy(copy_box_async(box, nullptr));
}

template <class Element>
CUresult fill_rows_async(CUdeviceptr address, size_t pitch, Element value, size_t count, size_t rows, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  const End to{address, true, pitch};
  const Extent extent{count * sizeof value, rows};
  if (extent.is_empty()) return CUDA_SUCCESS;
  if (address % sizeof value != 0 || !is_accessible(to, extent, stream)) return CUDA_ERROR_INVALID_VALUE;
  return submit(stream, CU_GRAPH_NODE_TYPE_MEMSET, [=] {
    for (size_t y = 0; y < rows; ++y) std::fill_n(static_cast<Element*>(pointer_to(to.row(y, 0))), count, value);
  });
}

template <class Element>
CUresult fill_rows(CUdeviceptr address, size_t pitch, Element value, size_t count, size_t rows) {
  return fill_rows_async(address, pitch, value, count, rows, nullptr);
}

template <class Element>
CUresult fill_async(CUdeviceptr address, Element value, size_t count, CUstream stream) {
  return fill_rows_async(address, 0, value, count, 1, stream);
}

template <class Element>
CUresult fill(CUdeviceptr address, Element value, size_t count) {
  return fill_async(address, value, count, nullptr);
}

template <class Word>
CUresult write_word(CUstream stream, CUdeviceptr address, Word value) {
  return fill_async(address, value, 1, stream);
}

}  // namespace

SIM_EXPORT_PTDS(cuMemcpy, 4000, action, copy<Direction::inferred>);
SIM_EXPORT_PTDS(cuMemcpyHtoD_v2, 3020, action, copy<Direction::to_device>);
SIM_EXPORT_PTDS(cuMemcpyDtoH_v2, 3020, action, copy<Direction::to_host>);
SIM_EXPORT_PTDS(cuMemcpyDtoD_v2, 3020, action, copy<Direction::within_device>);
SIM_EXPORT_PTDS(cuMemcpyPeer, 4000, action, copy_peer);
SIM_EXPORT_PTDS(cuMemcpy2D_v2, 3020, action, copy_box<CUDA_MEMCPY2D>);
SIM_EXPORT_PTDS(cuMemcpy2DUnaligned_v2, 3020, action, copy_box<CUDA_MEMCPY2D>);
SIM_EXPORT_PTDS(cuMemcpy3D_v2, 3020, action, copy_box<CUDA_MEMCPY3D>);
SIM_EXPORT_PTSZ(cuMemcpyAsync, 4000, action, copy_async<Direction::inferred>);
SIM_EXPORT_PTSZ(cuMemcpyHtoDAsync_v2, 3020, action, copy_async<Direction::to_device>);
SIM_EXPORT_PTSZ(cuMemcpyDtoHAsync_v2, 3020, action, copy_async<Direction::to_host>);
SIM_EXPORT_PTSZ(cuMemcpyDtoDAsync_v2, 3020, action, copy_async<Direction::within_device>);
SIM_EXPORT_PTSZ(cuMemcpyPeerAsync, 4000, action, copy_peer_async);
SIM_EXPORT_PTSZ(cuMemcpy2DAsync_v2, 3020, action, copy_box_async<CUDA_MEMCPY2D>);
SIM_EXPORT_PTSZ(cuMemcpy3DAsync_v2, 3020, action, copy_box_async<CUDA_MEMCPY3D>);
SIM_EXPORT_PTDS(cuMemcpy3DPeer, 4000, action, copy_box<CUDA_MEMCPY3D_PEER>);
SIM_EXPORT_PTSZ(cuMemcpy3DPeerAsync, 4000, action, copy_box_async<CUDA_MEMCPY3D_PEER>);
SIM_EXPORT_PTSZ(cuMemcpyBatchAsync, 12080, action, copy_batch_v1);
SIM_EXPORT_PTSZ(cuMemcpyBatchAsync_v2, 13000, action, copy_batch);
SIM_EXPORT_PTDS(cuMemcpyHtoA_v2, 3020, action, copy_to_array);
SIM_EXPORT_PTDS(cuMemcpyDtoA_v2, 3020, action, copy_to_array);
SIM_EXPORT_PTDS(cuMemcpyAtoH_v2, 3020, action, copy_from_array);
SIM_EXPORT_PTDS(cuMemcpyAtoD_v2, 3020, action, copy_from_array);
SIM_EXPORT_PTDS(cuMemcpyAtoA_v2, 3020, action, copy_between_arrays);
SIM_EXPORT_PTSZ(cuMemcpyHtoAAsync_v2, 3020, action, copy_to_array_async);
SIM_EXPORT_PTSZ(cuMemcpyAtoHAsync_v2, 3020, action, copy_from_array_async);
SIM_EXPORT_PTSZ(cuStreamWriteValue32_v2, 11070, action, write_word<std::uint32_t>);
SIM_EXPORT_PTSZ(cuStreamWriteValue64_v2, 11070, action, write_word<std::uint64_t>);
SIM_EXPORT_PTDS(cuMemsetD8_v2, 3020, action, fill<std::uint8_t>);
SIM_EXPORT_PTDS(cuMemsetD16_v2, 3020, action, fill<std::uint16_t>);
SIM_EXPORT_PTDS(cuMemsetD32_v2, 3020, action, fill<std::uint32_t>);
SIM_EXPORT_PTDS(cuMemsetD2D8_v2, 3020, action, fill_rows<std::uint8_t>);
SIM_EXPORT_PTDS(cuMemsetD2D16_v2, 3020, action, fill_rows<std::uint16_t>);
SIM_EXPORT_PTDS(cuMemsetD2D32_v2, 3020, action, fill_rows<std::uint32_t>);
SIM_EXPORT_PTSZ(cuMemsetD8Async, 3020, action, fill_async<std::uint8_t>);
SIM_EXPORT_PTSZ(cuMemsetD16Async, 3020, action, fill_async<std::uint16_t>);
SIM_EXPORT_PTSZ(cuMemsetD32Async, 3020, action, fill_async<std::uint32_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D8Async, 3020, action, fill_rows_async<std::uint8_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D16Async, 3020, action, fill_rows_async<std::uint16_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D32Async, 3020, action, fill_rows_async<std::uint32_t>);

}  // namespace sim
