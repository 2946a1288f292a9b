#include "tests/sim/driver/function.h"

#include <utility>

#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"

// Alike in layout, so that either table can be asked about the other's handles.
struct CUfunc_st : sim::Function {};
struct CUkern_st : sim::Function {};

namespace sim {
namespace {

constinit HandleTable<CUfunc_st> functions;
constinit HandleTable<CUkern_st> kernels;

CUresult check_handle(CUfunction handle) {
  return functions.is_live(handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult check_handle(CUkernel handle) { return kernels.is_live(handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE; }

template <class KernelHandle>
CUresult get_parameter(KernelHandle handle, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  if (is_old_driver()) return CUDA_ERROR_NOT_SUPPORTED;
  SIM_TRY(check_handle(handle));
  if (index >= handle->code->parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  store_if_wanted(bytes, handle->code->parameters[index].bytes);
  return store(offset, handle->code->parameters[index].offset);
}

template <class KernelHandle>
CUresult get_kernel_name(const char** out, KernelHandle handle) {
  SIM_TRY(check_handle(handle));
  return store(out, handle->code->name.c_str());
}

CUresult get_kernel_function(CUfunction* out, CUkernel kernel) {
  SIM_TRY(check_handle(kernel));
  return store(out, kernel->function);
}

// Never reads through the address, which may be anything.
CUresult check_is_kernel(const void* address) {
  bool is_found = false;
  kernels.for_each([&](CUkernel kernel) { is_found |= kernel == address; });
  return is_found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

}  // namespace

Function create_function(Kernel code, bool in_library) {
  Function made{std::make_shared<const Kernel>(std::move(code)), functions.create({}),
                in_library ? kernels.create({}) : nullptr};
  *made.function = {made};
  if (made.kernel) *made.kernel = {made};
  return made;
}

void destroy_function(const Function& function) {
  if (function.kernel) kernels.destroy(function.kernel);
  functions.destroy(function.function);
}

const Function* find_function(const void* handle) {
  if (const auto* function = static_cast<const CUfunc_st*>(handle); functions.is_live(function)) return function;
  const auto* kernel = static_cast<const CUkern_st*>(handle);
  return kernels.is_live(kernel) ? kernel : nullptr;
}

SIM_EXPORT(cuFuncGetParamInfo, 12040, query, get_parameter<CUfunction>);
SIM_EXPORT(cuKernelGetParamInfo, 12040, query, get_parameter<CUkernel>);
SIM_EXPORT(cuFuncGetName, 12030, query, get_kernel_name<CUfunction>);
SIM_EXPORT(cuKernelGetName, 12030, query, get_kernel_name<CUkernel>);
SIM_EXPORT(cuKernelGetFunction, 12000, query, get_kernel_function);
SIM_EXPORT(cuSimCheckKernel, 0, query, check_is_kernel);
SIM_EXPORT(cuFuncSetAttribute, 9000, action, accept_hint);
SIM_EXPORT(cuFuncSetCacheConfig, 3000, action, accept_hint);

}  // namespace sim
