// Modules and libraries. Any image loads, and holds one function and one variable, of any name.
#include <unistd.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/heap.h"

struct CUfunc_st {};

struct CUkern_st {
  CUfunc_st function{};
};

struct CUmod_st {
  CUcontext context = nullptr;  // Null for the module of a library.
  CUfunc_st function{};
  sim::Place variable{};
};

struct CUlib_st {
  CUmodule module = nullptr;
  CUkern_st kernel{};
};

namespace sim {
namespace {

constinit HandleTable<CUmod_st> modules;
constinit HandleTable<CUlib_st> libraries;

CUresult check_file(const char* path) {
  if (!path) return CUDA_ERROR_INVALID_VALUE;
  return access(path, R_OK) == 0 ? CUDA_SUCCESS : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult load_module(CUmodule* out, const void* image) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  return out && image ? store(out, modules.create({context})) : CUDA_ERROR_INVALID_VALUE;
}

CUresult load_module_file(CUmodule* out, const char* path) {
  SIM_TRY(check_file(path));
  return load_module(out, path);
}

CUresult unload_module(CUmodule module) {
  if (!modules.is_live(module)) return CUDA_ERROR_INVALID_HANDLE;
  if (!module->context) return CUDA_ERROR_NOT_PERMITTED;
  if (module->variable.block) heap_release(module->variable);
  modules.destroy(module);
  return CUDA_SUCCESS;
}

CUresult get_function(CUfunction* out, CUmodule module) {
  return modules.is_live(module) ? store(out, &module->function) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult get_variable(CUdeviceptr* out, std::size_t* bytes, CUmodule module) {
  if (!modules.is_live(module) || !module->context) return CUDA_ERROR_INVALID_HANDLE;
  if (!module->variable.block) {
    SIM_TRY(
        heap_allocate(MemoryKind::global, kSmallestBlock, module->context->device, module->context, &module->variable));
  }
  store_if_wanted(out, module->variable.base);
  store_if_wanted(bytes, kSmallestBlock);
  return CUDA_SUCCESS;
}

CUresult load_library(CUlibrary* out, const void* image) {
  return out && image ? store(out, libraries.create({modules.create({})})) : CUDA_ERROR_INVALID_VALUE;
}

CUresult load_library_file(CUlibrary* out, const char* path) {
  SIM_TRY(check_file(path));
  return load_library(out, path);
}

CUresult unload_library(CUlibrary library) {
  if (!libraries.is_live(library)) return CUDA_ERROR_INVALID_HANDLE;
  modules.destroy(library->module);
  libraries.destroy(library);
  return CUDA_SUCCESS;
}

CUresult get_kernel(CUkernel* out, CUlibrary library) {
  return libraries.is_live(library) ? store(out, &library->kernel) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult get_module(CUmodule* out, CUlibrary library) {
  return libraries.is_live(library) ? store(out, library->module) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult get_kernel_function(CUfunction* out, CUkernel kernel) {
  return kernel ? store(out, &kernel->function) : CUDA_ERROR_INVALID_HANDLE;
}

}  // namespace

void sweep_modules(CUcontext context) { modules.destroy_all_in(context); }

SIM_EXPORT(cuModuleLoad, 2000, action, load_module_file);
SIM_EXPORT(cuModuleLoadData, 2000, action, load_module);
SIM_EXPORT(cuModuleLoadDataEx, 2010, action, load_module);
SIM_EXPORT(cuModuleLoadFatBinary, 2000, action, load_module);
SIM_EXPORT(cuModuleUnload, 2000, action, unload_module);
SIM_EXPORT(cuModuleGetFunction, 2000, query, get_function);
SIM_EXPORT(cuModuleGetGlobal_v2, 3020, query, get_variable);
SIM_EXPORT(cuLibraryLoadData, 12000, action, load_library);
SIM_EXPORT(cuLibraryLoadFromFile, 12000, action, load_library_file);
SIM_EXPORT(cuLibraryUnload, 12000, action, unload_library);
SIM_EXPORT(cuLibraryGetKernel, 12000, query, get_kernel);
SIM_EXPORT(cuLibraryGetModule, 12000, query, get_module);
SIM_EXPORT(cuKernelGetFunction, 12000, query, get_kernel_function);
SIM_EXPORT(cuFuncSetAttribute, 9000, action, accept_hint);
SIM_EXPORT(cuFuncSetCacheConfig, 3000, action, accept_hint);

}  // namespace sim
