// Kernel launches. A kernel computes nothing, but one that uses global memory faults on an unmapped argument.
#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/function.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

CUresult gather_arguments(void* const* values, Launch& launch) {
  for (const KernelParameter& parameter : launch.code->parameters) {
    const void* value = *values++;
    if (!value) return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(launch.arguments.data() + parameter.offset, value, parameter.bytes);
  }
  return CUDA_SUCCESS;
}

CUresult copy_argument_buffer(void* const* extra, Launch& launch) {
  const void* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const std::size_t*>(extra[1]);
  }
  if (!buffer || !bytes) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(launch.arguments.data(), buffer, std::min(*bytes, launch.arguments.size()));
  return CUDA_SUCCESS;
}

bool names_unmapped_memory(const std::vector<std::byte>& arguments) {
  CUdeviceptr word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= arguments.size(); offset += sizeof word) {
    std::memcpy(&word, &arguments[offset], sizeof word);
    if (is_unmapped(word)) return true;
  }
  return false;
}

CUresult launch_kernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                       unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream handle, void** arguments,
                       void** extra) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  Launch launch;
  SIM_TRY(make_launch(
      {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, arguments, extra, nullptr, nullptr},
      &launch));
  return submit(stream, CU_GRAPH_NODE_TYPE_KERNEL, std::move(launch));
}

CUresult launch_cooperative(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                            void** arguments) {
  return launch_kernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, arguments,
                       nullptr);
}

// The stream lies inside the structure, out of reach of the export's own mapping of the default stream.
template <bool PerThread>
CUresult launch_configured(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  return launch_kernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                       config->blockDimY, config->blockDimZ, config->sharedMemBytes,
                       PerThread && !config->hStream ? CU_STREAM_PER_THREAD : config->hStream, arguments, extra);
}

}  // namespace

CUresult make_launch(const CUDA_KERNEL_NODE_PARAMS_v2& request, Launch* out) {
  const Function* function = request.func ? find_function(request.func) : find_function(request.kern);
  if (!function) return CUDA_ERROR_INVALID_HANDLE;
  *out = {function->code, request, std::vector<std::byte>(function->code->argument_bytes())};
  out->request.func = function->function;
  out->request.kern = function->kernel;
  out->request.kernelParams = out->request.extra = nullptr;
  if (out->arguments.empty()) return CUDA_SUCCESS;
  if (!request.kernelParams == !request.extra) return CUDA_ERROR_INVALID_VALUE;
  return request.kernelParams ? gather_arguments(request.kernelParams, *out)
                              : copy_argument_buffer(request.extra, *out);
}

void put_on(CUstream stream, Launch launch) {
  if (!launch.code->uses_global_memory) return put_on(stream, std::monostate{});
  run_in_order(stream, [context = owner_of(stream->context), arguments = std::move(launch.arguments)] {
    if (names_unmapped_memory(arguments)) raise_fault(context, CUDA_ERROR_ILLEGAL_ADDRESS);
  });
}

SIM_EXPORT_PTSZ(cuLaunchKernel, 4000, action, launch_kernel);
SIM_EXPORT_PTSZ(cuLaunchCooperativeKernel, 9000, action, launch_cooperative);
SIM_EXPORT(cuLaunchKernelEx, 11060, action, launch_configured<false>);
SIM_EXPORT(cuLaunchKernelEx_ptsz, 11060, action, launch_configured<true>);

}  // namespace sim
