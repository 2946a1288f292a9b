// Modules and libraries. PTX holds the kernels that it declares. Any other image loads too, and holds a kernel without
// parameters under every name. Each holds one variable, of any name.
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/function.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/heap.h"

struct CUmod_st {
  CUcontext context = nullptr;  // Null for the module of a library.
  bool has_every_name = false;
  std::map<std::string, sim::Function> functions{};
  sim::Place variable{};
};

struct CUlib_st {
  CUmodule module = nullptr;
};

namespace sim {
namespace {

constinit HandleTable<CUmod_st> modules;
constinit HandleTable<CUlib_st> libraries;
constinit std::mutex names_mutex;

void add_function(CUmodule module, const Kernel& code) {
  if (!module->functions.contains(code.name)) module->functions[code.name] = create_function(code, !module->context);
}

CUmodule create_module(CUcontext context, const char* image) {
  CUmodule module = modules.create({context, !is_ptx(image)});
  if (module->has_every_name) return module;
  for (const Kernel& code : read_kernels(image)) add_function(module, code);
  return module;
}

void release_module(CUmodule module) {
  for (const auto& [name, function] : module->functions) destroy_function(function);
  modules.destroy(module);
}

template <class Out, CUresult (*Load)(Out*, const char*)>
CUresult load_file(Out* out, const char* path) {
  if (!path) return CUDA_ERROR_INVALID_VALUE;
  std::FILE* file = std::fopen(path, "re");
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  std::string text;
  for (int letter = std::fgetc(file); letter > 0; letter = std::fgetc(file)) text += static_cast<char>(letter);
  std::fclose(file);
  return Load(out, text.c_str());
}

CUresult load_module(CUmodule* out, const char* image) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  return out && image ? store(out, create_module(context, image)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult unload_module(CUmodule module) {
  if (!modules.is_live(module)) return CUDA_ERROR_INVALID_HANDLE;
  if (!module->context) return CUDA_ERROR_NOT_PERMITTED;
  if (module->variable.block) heap_release(module->variable);
  release_module(module);
  return CUDA_SUCCESS;
}

CUresult get_function(CUfunction* out, CUmodule module, const char* name) {
  if (!modules.is_live(module)) return CUDA_ERROR_INVALID_HANDLE;
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(names_mutex);
  if (module->has_every_name) add_function(module, {name});
  const auto found = module->functions.find(name);
  return found == module->functions.end() ? CUDA_ERROR_NOT_FOUND : store(out, found->second.function);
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

CUresult load_library(CUlibrary* out, const char* image) {
  return out && image ? store(out, libraries.create({create_module(nullptr, image)})) : CUDA_ERROR_INVALID_VALUE;
}

CUresult unload_library(CUlibrary library) {
  if (!libraries.is_live(library)) return CUDA_ERROR_INVALID_HANDLE;
  release_module(library->module);
  libraries.destroy(library);
  return CUDA_SUCCESS;
}

CUresult get_kernel(CUkernel* out, CUlibrary library, const char* name) {
  if (!libraries.is_live(library)) return CUDA_ERROR_INVALID_HANDLE;
  CUfunction function = nullptr;
  SIM_TRY(get_function(&function, library->module, name));
  return store(out, find_function(function)->kernel);
}

CUresult get_module(CUmodule* out, CUlibrary library) {
  return libraries.is_live(library) ? store(out, library->module) : CUDA_ERROR_INVALID_HANDLE;
}

constexpr auto load_module_file = load_file<CUmodule, load_module>;
constexpr auto load_library_file = load_file<CUlibrary, load_library>;

}  // namespace

void sweep_modules(CUcontext context) {
  modules.for_each([&](CUmodule module) {
    if (module->context == context) release_module(module);
  });
}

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

}  // namespace sim
