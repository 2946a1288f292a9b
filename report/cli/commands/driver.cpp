#include "report/cli/commands/driver.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

namespace gpuleak::cli {

template <class... Arguments>
void Driver::call(const char* name, Arguments... arguments) const {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
  if (function == nullptr) throw DriverError(fmt::format("libcuda.so.1 has no {}", name));
  const int result = function(arguments...);
  if (result == 0) return;
  const char* result_name = nullptr;
  const auto name_error = reinterpret_cast<int (*)(int, const char**)>(dlsym(library_, "cuGetErrorName"));
  if (name_error != nullptr) name_error(result, &result_name);
  throw DriverError(
      fmt::format("{} returned {} ({})", name, result_name != nullptr ? result_name : "an error", result));
}

Driver::Driver() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (library_ == nullptr) throw DriverError(dlerror());
  call("cuInit", 0U);
}

int Driver::version() const {
  int version = 0;
  call("cuDriverGetVersion", &version);
  return version;
}

int Driver::device_count() const {
  int count = 0;
  call("cuDeviceGetCount", &count);
  return count;
}

int Driver::first_device() const {
  int device = 0;
  call("cuDeviceGet", &device, 0);
  return device;
}

std::string Driver::device_name() const {
  std::array<char, 256> name{};
  call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), first_device());
  return name.data();
}

void Driver::open_context() const {
  void* context = nullptr;
  call("cuDevicePrimaryCtxRetain", &context, first_device());
  call("cuCtxSetCurrent", context);
}

uint64_t Driver::allocate(size_t bytes) const {
  unsigned long long address = 0;
  call("cuMemAlloc_v2", &address, bytes);
  return address;
}

void Driver::free(uint64_t address) const { call("cuMemFree_v2", static_cast<unsigned long long>(address)); }

}  // namespace gpuleak::cli
