// Host memory that the program pinned in place.
#include <map>
#include <mutex>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/range_map.h"
#include "tests/sim/driver/work_queue.h"

namespace sim {
namespace {

constinit std::mutex registration_mutex;
auto& registrations = *new std::map<CUdeviceptr, Range>;

CUresult register_host(void* pointer, std::size_t bytes) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  const CUdeviceptr address = address_of(pointer);
  if (!pointer || bytes == 0 || heap_find(address).block) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(registration_mutex);
  if (find_overlap(registrations, address, bytes) != registrations.end()) {
    return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  }
  registrations[address] = {address, bytes, context, context->device};
  return CUDA_SUCCESS;
}

CUresult unregister_host(void* pointer) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  const CUdeviceptr address = address_of(pointer);
  if (!pointer || heap_find(address).is_live()) return CUDA_ERROR_INVALID_VALUE;
  const std::optional<Range> registration = find_host_registration(address);
  if (!registration) return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  if (registration->base != address) return CUDA_ERROR_INVALID_VALUE;
  wait_for(unfinished_anywhere());
  SIM_TRY(learn_of_fault(context));
  const std::lock_guard lock(registration_mutex);
  return registrations.erase(address) != 0 ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

}  // namespace

std::optional<Range> find_host_registration(CUdeviceptr address) {
  const std::lock_guard lock(registration_mutex);
  const auto found = find_overlap(registrations, address);
  return found == registrations.end() ? std::nullopt : std::optional(found->second);
}

void sweep_host_registrations(CUcontext context) {
  const std::lock_guard lock(registration_mutex);
  std::erase_if(registrations, [&](const auto& entry) { return entry.second.context == context; });
}

SIM_EXPORT(cuMemHostRegister, 4000, action, register_host);
SIM_EXPORT(cuMemHostRegister_v2, 6050, action, register_host);
SIM_EXPORT(cuMemHostUnregister, 4000, action, unregister_host);

}  // namespace sim
