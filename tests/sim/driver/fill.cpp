// Memsets.
#include <algorithm>
#include <cstdint>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

using std::size_t;

template <class Element>
void write_rows(const Fill& fill) {
  auto* first = static_cast<std::byte*>(contents_at(fill.dst));
  for (size_t y = 0; y < fill.height; ++y) {
    std::fill_n(reinterpret_cast<Element*>(first + y * fill.pitch), fill.width, static_cast<Element>(fill.value));
  }
}

template <class Element>
CUresult fill_rows_async(CUdeviceptr address, size_t pitch, Element value, size_t count, size_t rows, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (count == 0 || rows == 0) return CUDA_SUCCESS;
  const Fill fill{address, pitch, value, sizeof value, count, rows};
  SIM_TRY(check_fill(fill, stream->capture != nullptr));
  return submit(stream, CU_GRAPH_NODE_TYPE_MEMSET, fill);
}

// It waits only if the host could see the result.
template <class Element>
CUresult fill_rows(CUstream handle, CUdeviceptr address, size_t pitch, Element value, size_t count, size_t rows) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  SIM_TRY(fill_rows_async(address, pitch, value, count, rows, handle));
  const bool waits = count != 0 && rows != 0 && !stream->capture && residence_of(address) != Residence::device;
  return waits ? wait_for_stream(stream) : CUDA_SUCCESS;
}

template <class Element>
CUresult fill_row_async(CUdeviceptr address, Element value, size_t count, CUstream stream) {
  return fill_rows_async(address, 0, value, count, 1, stream);
}

template <class Element>
CUresult fill_row(CUstream stream, CUdeviceptr address, Element value, size_t count) {
  return fill_rows(stream, address, 0, value, count, 1);
}

}  // namespace

CUresult check_fill(const Fill& fill, bool for_graph) {
  const unsigned element = fill.elementSize;
  if ((element != 1 && element != 2 && element != 4) || fill.dst % element != 0) return CUDA_ERROR_INVALID_VALUE;
  if (fill.width == 0 || fill.height == 0) return CUDA_ERROR_INVALID_VALUE;
  const size_t bytes = (fill.height - 1) * fill.pitch + fill.width * element;
  return is_known_memory(fill.dst, bytes, for_graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void put_on(CUstream stream, const Fill& fill) {
  run_in_order(stream, [fill] {
    if (fill.elementSize == 1) write_rows<std::uint8_t>(fill);
    if (fill.elementSize == 2) write_rows<std::uint16_t>(fill);
    if (fill.elementSize == 4) write_rows<std::uint32_t>(fill);
  });
}

SIM_EXPORT_PTDS(cuMemsetD8_v2, 3020, action, fill_row<std::uint8_t>);
SIM_EXPORT_PTDS(cuMemsetD16_v2, 3020, action, fill_row<std::uint16_t>);
SIM_EXPORT_PTDS(cuMemsetD32_v2, 3020, action, fill_row<std::uint32_t>);
SIM_EXPORT_PTDS(cuMemsetD2D8_v2, 3020, action, fill_rows<std::uint8_t>);
SIM_EXPORT_PTDS(cuMemsetD2D16_v2, 3020, action, fill_rows<std::uint16_t>);
SIM_EXPORT_PTDS(cuMemsetD2D32_v2, 3020, action, fill_rows<std::uint32_t>);
SIM_EXPORT_PTSZ(cuMemsetD8Async, 3020, action, fill_row_async<std::uint8_t>);
SIM_EXPORT_PTSZ(cuMemsetD16Async, 3020, action, fill_row_async<std::uint16_t>);
SIM_EXPORT_PTSZ(cuMemsetD32Async, 3020, action, fill_row_async<std::uint32_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D8Async, 3020, action, fill_rows_async<std::uint8_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D16Async, 3020, action, fill_rows_async<std::uint16_t>);
SIM_EXPORT_PTSZ(cuMemsetD2D32Async, 3020, action, fill_rows_async<std::uint32_t>);

}  // namespace sim
