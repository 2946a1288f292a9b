// Kernel launches, which do nothing, and host callbacks, which run on the driver's thread.
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

CUresult launch_on(CUfunction function, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  return function ? submit(stream, CU_GRAPH_NODE_TYPE_KERNEL, [] {}) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult launch_kernel(CUfunction function, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/,
                       unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared_bytes*/,
                       CUstream stream) {
  return launch_on(function, stream);
}

// The stream lies inside the structure, out of reach of the export's own mapping of the default stream.
template <bool PerThread>
CUresult launch_configured(const CUlaunchConfig* config, CUfunction function) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  return launch_on(function, PerThread && !config->hStream ? CU_STREAM_PER_THREAD : config->hStream);
}

CUresult launch_host_function(CUstream handle, CUhostFn function, void* data) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  return function ? submit(stream, CU_GRAPH_NODE_TYPE_HOST, [=] { function(data); }) : CUDA_ERROR_INVALID_VALUE;
}

CUresult add_callback(CUstream handle, CUstreamCallback callback, void* data) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (!callback) return CUDA_ERROR_INVALID_VALUE;
  if (stream->capture) return invalidate_capture(stream);
  return submit(stream, CU_GRAPH_NODE_TYPE_HOST, [=] { callback(handle, CUDA_SUCCESS, data); });
}

}  // namespace

SIM_EXPORT_PTSZ(cuLaunchKernel, 4000, action, launch_kernel);
SIM_EXPORT_PTSZ(cuLaunchCooperativeKernel, 9000, action, launch_kernel);
SIM_EXPORT(cuLaunchKernelEx, 11060, action, launch_configured<false>);
SIM_EXPORT(cuLaunchKernelEx_ptsz, 11060, action, launch_configured<true>);
SIM_EXPORT_PTSZ(cuLaunchHostFunc, 10000, action, launch_host_function);
SIM_EXPORT_PTSZ(cuStreamAddCallback, 5000, action, add_callback);

}  // namespace sim
