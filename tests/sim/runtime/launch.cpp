// Kernel launches, libraries, and the calls that nvcc's generated code makes, so that .cu files link too.
#include <cstdlib>

#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

thread_local Configuration pushed;

CUresult launch(const Driver& driver, const void* kernel, dim3 grid, dim3 block, void** arguments,
                std::size_t shared_bytes, CUstream stream) {
  CUfunction function = nullptr;
  SIM_TRY(find_kernel(driver, kernel, &function));
  return driver.cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                               arguments, nullptr);
}

CUresult launch_cooperative(const Driver& driver, const void* kernel, dim3 grid, dim3 block, void** arguments,
                            std::size_t shared_bytes, CUstream stream) {
  CUfunction function = nullptr;
  SIM_TRY(find_kernel(driver, kernel, &function));
  return driver.cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                                          stream, arguments);
}

CUresult launch_configured(const Driver& driver, const cudaLaunchConfig_t* config, const void* kernel,
                           void** arguments) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  CUfunction function = nullptr;
  SIM_TRY(find_kernel(driver, kernel, &function));
  const dim3 grid = config->gridDim;
  const dim3 block = config->blockDim;
  const auto shared_bytes = static_cast<unsigned>(config->dynamicSmemBytes);
  const CUlaunchConfig translated{grid.x,  grid.y,       grid.z,         block.x, block.y,
                                  block.z, shared_bytes, config->stream, nullptr, 0};
  return driver.cuLaunchKernelEx(&translated, function, arguments, nullptr);
}

}  // namespace

SIM_EXPORT_PTSZ(cudaLaunchKernel, first, launch);
SIM_EXPORT_PTSZ(__cudaLaunchKernel, first, launch);
SIM_EXPORT_PTSZ(cudaLaunchCooperativeKernel, first, launch_cooperative);
SIM_EXPORT_PTSZ(cudaLaunchKernelExC, first, launch_configured);
SIM_EXPORT(cudaLibraryLoadData, on_demand, SIM_SAME_AS(cuLibraryLoadData));
SIM_EXPORT(cudaLibraryLoadFromFile, on_demand, SIM_SAME_AS(cuLibraryLoadFromFile));
SIM_EXPORT(cudaLibraryGetKernel, on_demand, SIM_SAME_AS(cuLibraryGetKernel));
SIM_EXPORT(cudaLibraryUnload, on_demand, SIM_SAME_AS(cuLibraryUnload));

SIM_LOCAL_CALL(unsigned, __cudaPushCallConfiguration,
               (dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream)) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}

SIM_LOCAL_CALL(cudaError_t, __cudaPopCallConfiguration,
               (dim3 * grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* stream)) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = pushed.stream;
  return cudaSuccess;
}

// No device code runs, so there is nothing to register, and a host function is its own kernel handle.
SIM_LOCAL_CALL(cudaError_t, __cudaGetKernel, (const void** out, const void* host_function)) {
  *out = host_function;
  return cudaSuccess;
}
SIM_LOCAL_CALL(void*, __cudaRegisterFatBinary, (void* image)) { return image; }
SIM_LOCAL_CALL(void, __cudaRegisterFatBinaryEnd, ()) {}
SIM_LOCAL_CALL(void, __cudaUnregisterFatBinary, ()) {}
SIM_LOCAL_CALL(void, __cudaRegisterFunction, ()) {}
SIM_LOCAL_CALL(void, __cudaRegisterVar, ()) {}
SIM_LOCAL_CALL(void, __cudaRegisterManagedVar, (void* /*image*/, void** pointer)) {
  // The variable's storage is as large as any that a test declares.
  constexpr std::size_t kBytes = 65536;
  *pointer = std::calloc(1, kBytes);
}
SIM_LOCAL_CALL(char, __cudaInitModule, ()) { return 1; }

}  // namespace sim
