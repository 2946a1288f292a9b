#include "tests/sim/driver/transfer.h"

#include <cstring>
#include <utility>
#include <vector>

#include "tests/sim/driver/array.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

using std::size_t;

struct Extent {
  size_t width;
  size_t height;
  size_t depth;

  bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

// One end of a copy.
struct End {
  CUmemorytype type;
  CUarray array;
  CUdeviceptr address;
  size_t pitch;
  size_t rows_per_slice;

  bool is_array() const { return type == CU_MEMORYTYPE_ARRAY; }
  size_t row_offset(size_t y, size_t z) const { return (z * rows_per_slice + y) * pitch; }
  Residence residence() const { return is_array() ? Residence::device : residence_of(address); }
};

Extent extent_of(const Copy& copy) { return {copy.WidthInBytes, copy.Height, copy.Depth}; }

End source_of(const Copy& copy) {
  const CUdeviceptr base = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? address_of(copy.srcHost) : copy.srcDevice;
  End end{copy.srcMemoryType, copy.srcArray, base, copy.srcPitch, copy.srcHeight};
  end.address += end.row_offset(copy.srcY, copy.srcZ) + copy.srcXInBytes;
  return end;
}

End target_of(const Copy& copy) {
  const CUdeviceptr base = copy.dstMemoryType == CU_MEMORYTYPE_HOST ? address_of(copy.dstHost) : copy.dstDevice;
  End end{copy.dstMemoryType, copy.dstArray, base, copy.dstPitch, copy.dstHeight};
  end.address += end.row_offset(copy.dstY, copy.dstZ) + copy.dstXInBytes;
  return end;
}

// A device end must be memory that the driver knows; any other may be pageable.
CUresult check_end(const End& end, const Extent& extent, bool for_graph) {
  if (end.is_array()) return check_array(end.array);
  if (extent.is_empty()) return CUDA_SUCCESS;
  const size_t bytes = end.row_offset(extent.height - 1, extent.depth - 1) + extent.width;
  const bool may_be_pageable = end.type != CU_MEMORYTYPE_DEVICE && end.address != 0 && !heap_find(end.address).block;
  return may_be_pageable || is_known_memory(end.address, bytes, for_graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void move_rows(const End& to, const End& from, const Extent& extent) {
  if (to.is_array() || from.is_array() || extent.is_empty()) return;
  auto* target = static_cast<std::byte*>(contents_at(to.address));
  const auto* source = static_cast<const std::byte*>(contents_at(from.address));
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; ++y) {
      std::memmove(target + to.row_offset(y, z), source + from.row_offset(y, z), extent.width);
    }
  }
}

End packed_in(const std::vector<std::byte>& buffer, const Extent& extent) {
  return {CU_MEMORYTYPE_HOST, nullptr, address_of(buffer.data()), extent.width, extent.height};
}

// Reads the source now, so that the program may reuse it when the call returns.
void put_staged(CUstream stream, const End& to, const End& from, const Extent& extent) {
  if (is_idle(*stream->queue)) return move_rows(to, from, extent);
  std::vector<std::byte> staged(extent.width * extent.height * extent.depth);
  move_rows(packed_in(staged, extent), from, extent);
  enqueue(*stream->queue, [=, staged = std::move(staged)] { move_rows(to, packed_in(staged, extent), extent); });
}

bool makes_host_wait(CopyCall call, Residence to, Residence from) {
  if (call == CopyCall::blocking) return to != Residence::device || from != Residence::device;
  return to == Residence::pageable;
}

}  // namespace

CUresult check_copy(const Copy& copy, bool for_graph) {
  SIM_TRY(check_end(source_of(copy), extent_of(copy), for_graph));
  return check_end(target_of(copy), extent_of(copy), for_graph);
}

void put_on(CUstream stream, const Copy& copy) {
  run_in_order(stream, [to = target_of(copy), from = source_of(copy), extent = extent_of(copy)] {
    move_rows(to, from, extent);
  });
}

CUresult transfer(const Copy& copy, CUstream handle, CopyCall call) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  SIM_TRY(check_copy(copy, stream->capture != nullptr));
  if (extent_of(copy).is_empty()) return CUDA_SUCCESS;
  if (stream->capture) return submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, copy);
  const End to = target_of(copy);
  const End from = source_of(copy);
  const Residence source = from.residence();
  const bool waits = makes_host_wait(call, to.residence(), source);
  if (!waits && source == Residence::pageable) {
    put_staged(stream, to, from, extent_of(copy));
  } else {
    put_on(stream, copy);
  }
  return waits ? wait_for_stream(stream) : CUDA_SUCCESS;
}

}  // namespace sim
