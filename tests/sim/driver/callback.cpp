// Host callbacks, which run on the driver's threads.
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

CUresult launch_host_function(CUstream handle, CUhostFn function, void* data) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  return function ? submit(stream, CU_GRAPH_NODE_TYPE_HOST, HostCall{function, data}) : CUDA_ERROR_INVALID_VALUE;
}

CUresult add_callback(CUstream handle, CUstreamCallback callback, void* data) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (!callback) return CUDA_ERROR_INVALID_VALUE;
  if (stream->capture) return invalidate_capture(stream);
  enqueue(*stream->queue, [=, context = owner_of(stream->context)] { callback(handle, raised_fault(context), data); });
  return CUDA_SUCCESS;
}

}  // namespace

void put_on(CUstream stream, const HostCall& call) {
  enqueue(*stream->queue, [call, context = owner_of(stream->context)] {
    if (raised_fault(context) == CUDA_SUCCESS) call.fn(call.userData);
  });
}

SIM_EXPORT_PTSZ(cuLaunchHostFunc, 10000, action, launch_host_function);
SIM_EXPORT_PTSZ(cuStreamAddCallback, 5000, action, add_callback);

}  // namespace sim
