#include "tests/sim/runtime/state.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "tests/sim/signature.h"

namespace sim {
namespace {

constexpr int kMaxDevices = 64;

constinit Driver legacy_driver{};
constinit Driver per_thread_driver{};
constinit std::atomic<bool> started{false};
constinit std::atomic<CUresult> refusal{CUDA_SUCCESS};
constinit std::array<CUcontext, kMaxDevices> retained{};
constinit CUlibrary kernels = nullptr;
constinit std::atomic<CUfunction> kernel{nullptr};
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit thread_local CUdevice chosen_device = 0;
constinit thread_local cudaError_t thread_error = cudaSuccess;

struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex); }
};

void unload() {
  CUresult running = CUDA_SUCCESS;
  if (!refusal.compare_exchange_strong(running, runtime_error(cudaErrorCudartUnloading)) || !started) return;
  if (kernels) legacy_driver.cuLibraryUnload(kernels);
  for (CUdevice device = 0; device < kMaxDevices; ++device) {
    if (retained[device]) legacy_driver.cuDevicePrimaryCtxRelease(device);
  }
}

// Before every static object of this module, so the runtime outlives them unless the driver shuts down first.
[[gnu::constructor(101)]] void load() { std::atexit(unload); }

void start() {
  if (load_driver(&legacy_driver, &per_thread_driver)) {
    pthread_atfork(nullptr, nullptr, [] { refusal = runtime_error(cudaErrorInitializationError); });
    refusal = legacy_driver.cuInit(0);
  } else {
    refusal = runtime_error(cudaErrorInsufficientDriver);
  }
  started = true;
}

bool is_alive(const Driver& driver, CUcontext context) {
  unsigned version = 0;
  return context && driver.cuCtxGetApiVersion(context, &version) == CUDA_SUCCESS;
}

CUresult load_kernels(const Driver& driver, const void* image) {
  const Lock lock;
  if (!kernels) SIM_TRY(driver.cuLibraryLoadData(&kernels, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUkernel handle = nullptr;
  SIM_TRY(driver.cuLibraryGetKernel(&handle, kernels, "kernel"));
  kernel = reinterpret_cast<CUfunction>(handle);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult enter(bool per_thread, const Driver** out) {
  if (!started.load(std::memory_order_acquire)) {
    // Not pthread_once, which would put the C library's frames between the runtime and cuInit.
    const Lock lock;
    if (!started) start();
  }
  *out = per_thread ? &per_thread_driver : &legacy_driver;
  if (const CUresult refused = refusal.load(std::memory_order_relaxed)) return refused;
  const CUresult state = legacy_driver.cuSimCheckState();
  return state == CUDA_ERROR_DEINITIALIZED ? runtime_error(cudaErrorCudartUnloading) : state;
}

cudaError_t leave(CUresult status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error != cudaSuccess && error != cudaErrorNotReady) thread_error = error;
  return error;
}

cudaError_t& last_error() { return thread_error; }

CUdevice current_device(const Driver& driver) {
  CUdevice device = 0;
  return driver.cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : chosen_device;
}

CUresult bind_primary_context(const Driver& driver, CUdevice device) {
  SIM_TRY(driver.cuDeviceGet(&device, device));
  if (device >= kMaxDevices) return CUDA_ERROR_INVALID_DEVICE;
  const Lock lock;
  CUcontext& primary = retained[device];
  if (!is_alive(driver, primary)) {
    // A retain survives a reset, and only a new one revives the context.
    if (primary) driver.cuDevicePrimaryCtxRelease(device);
    primary = nullptr;
    SIM_TRY(driver.cuDevicePrimaryCtxRetain(&primary, device));
  }
  chosen_device = device;
  return driver.cuCtxSetCurrent(primary);
}

CUresult ensure_context(const Driver& driver) {
  CUcontext context = nullptr;
  SIM_TRY(driver.cuCtxGetCurrent(&context));
  return is_alive(driver, context) ? CUDA_SUCCESS : bind_primary_context(driver, current_device(driver));
}

CUresult find_kernel(const Driver& driver, const void* host_function, CUfunction* out) {
  if (!host_function) return runtime_error(cudaErrorInvalidDeviceFunction);
  if (driver.cuSimCheckKernel(host_function) == CUDA_SUCCESS) {
    *out = static_cast<CUfunction>(const_cast<void*>(host_function));
    return CUDA_SUCCESS;
  }
  if (!kernel.load(std::memory_order_acquire)) SIM_TRY(load_kernels(driver, host_function));
  *out = kernel.load(std::memory_order_acquire);
  return CUDA_SUCCESS;
}

}  // namespace sim
