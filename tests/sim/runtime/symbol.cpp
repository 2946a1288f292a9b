// Device variables and kernel attributes. No device code runs, so a variable's host shadow holds its contents.
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

using std::size_t;

CUresult copy_to(const Driver& driver, CUdeviceptr symbol, CUdeviceptr from, size_t bytes, size_t offset) {
  return driver.cuMemcpy(symbol + offset, from, bytes);
}

CUresult copy_from(const Driver& driver, CUdeviceptr to, CUdeviceptr symbol, size_t bytes, size_t offset) {
  return driver.cuMemcpy(to, symbol + offset, bytes);
}

CUresult copy_to_async(const Driver& driver, CUdeviceptr symbol, CUdeviceptr from, size_t bytes, size_t offset,
                       cudaMemcpyKind /*kind*/, CUstream stream) {
  return driver.cuMemcpyAsync(symbol + offset, from, bytes, stream);
}

CUresult copy_from_async(const Driver& driver, CUdeviceptr to, CUdeviceptr symbol, size_t bytes, size_t offset,
                         cudaMemcpyKind /*kind*/, CUstream stream) {
  return driver.cuMemcpyAsync(to, symbol + offset, bytes, stream);
}

CUresult tune_kernel(const Driver& driver, const void* kernel) {
  CUfunction function = nullptr;
  return find_kernel(driver, kernel, &function);
}

CUresult get_function(const Driver& driver, CUfunction* out, const void* kernel) {
  CUfunction handle = nullptr;
  SIM_TRY(find_kernel(driver, kernel, &handle));
  return driver.cuKernelGetFunction(out, reinterpret_cast<CUkernel>(handle));
}

}  // namespace

SIM_EXPORT_PTDS(cudaMemcpyToSymbol, first, copy_to);
SIM_EXPORT_PTDS(cudaMemcpyFromSymbol, first, copy_from);
SIM_EXPORT_PTSZ(cudaMemcpyToSymbolAsync, on_demand, copy_to_async);
SIM_EXPORT_PTSZ(cudaMemcpyFromSymbolAsync, on_demand, copy_from_async);
SIM_EXPORT(cudaFuncSetAttribute, first, tune_kernel);
SIM_EXPORT(cudaFuncSetCacheConfig, first, tune_kernel);
SIM_EXPORT(cudaGetFuncBySymbol, first, get_function);

}  // namespace sim
