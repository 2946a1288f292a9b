#include "tests/sim/runtime/driver.h"

#include <dlfcn.h>

namespace sim {
namespace {

template <class Function>
bool resolve(const Driver& driver, const char* name, int version, Function* out) {
  void* address = nullptr;
  driver.get_proc_address(name, &address, version, driver.stream_flag, nullptr);
  *out = reinterpret_cast<Function>(address);
  return address != nullptr;
}

bool resolve_all(Driver* driver, PFN_cuGetProcAddress_v12000 exported, cuuint64_t stream_flag) {
  driver->get_proc_address = exported;
  driver->stream_flag = stream_flag;
  // The real runtime looks up the lookup itself, in both versions, and goes on with what it was given.
  PFN_cuGetProcAddress_v11030 first_version = nullptr;
  if (!resolve(*driver, "cuGetProcAddress", 11030, &first_version)) return false;
  if (!resolve(*driver, "cuGetProcAddress", 12000, &driver->get_proc_address)) return false;
  bool complete = resolve(*driver, "cuGraphInstantiateWithParams", 12000, &driver->cuGraphInstantiateWithParams);
  complete &= resolve(*driver, "cuSimCheckState", 0, &driver->cuSimCheckState);
  complete &= resolve(*driver, "cuSimCheckKernel", 0, &driver->cuSimCheckKernel);
#define SIM_RESOLVE(name, version) complete &= resolve(*driver, #name, version, &driver->name);
  SIM_DRIVER_CALLS(SIM_RESOLVE)
  SIM_RECENT_DRIVER_CALLS(SIM_RESOLVE)
#undef SIM_RESOLVE
  return complete;
}

}  // namespace

bool load_driver(Driver* legacy, Driver* per_thread) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) return false;
  const auto exported = reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  return exported && resolve_all(legacy, exported, CU_GET_PROC_ADDRESS_LEGACY_STREAM) &&
         resolve_all(per_thread, exported, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

}  // namespace sim
