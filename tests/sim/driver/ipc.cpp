// Memory and events shared between processes. A handle describes its resource in full, so the processes need not be
// related. An importer gets addresses of its own: the contents are not shared.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/event.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/heap.h"

namespace sim {
namespace {

enum class Exported : std::uint64_t { memory = 0x79726f6d656d, event = 0x746e657665 };

struct Ticket {
  Exported what;
  std::int64_t pid;
  std::int64_t load_time;  // Process ids repeat.
  std::uint64_t address;
  std::uint64_t generation;
  std::uint64_t bytes;

  auto operator<=>(const Ticket&) const = default;
};

struct Import {
  CUdeviceptr address = 0;
  unsigned opens = 0;
};

const std::int64_t load_time = std::chrono::system_clock::now().time_since_epoch().count();
constinit std::mutex ipc_mutex;
auto& imports = *new std::map<std::pair<CUcontext, Ticket>, Import>;

template <class Handle>
CUresult issue(Handle* out, const Ticket& ticket) {
  static_assert(sizeof ticket <= sizeof *out);
  SIM_TRY(store(out, Handle{}));
  std::memcpy(out, &ticket, sizeof ticket);
  return CUDA_SUCCESS;
}

template <class Handle>
CUresult redeem(const Handle& handle, Exported expected, Ticket* out) {
  std::memcpy(out, &handle, sizeof *out);
  if (out->what != expected) return CUDA_ERROR_INVALID_VALUE;
  const bool is_own = out->pid == getpid() && out->load_time == load_time;
  return is_own ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

CUresult export_memory(CUipcMemHandle* out, CUdeviceptr address) {
  SIM_TRY(require_context());
  const Place place = heap_find(address);
  if (!place.holds(address, 1) || place.kind != MemoryKind::device) return CUDA_ERROR_INVALID_VALUE;
  return issue(out, {Exported::memory, getpid(), load_time, place.base, place.block->generation, place.block->bytes});
}

CUresult open_memory(CUdeviceptr* out, CUipcMemHandle handle) {
  CUcontext context = nullptr;
  Ticket ticket{};
  SIM_TRY(usable_context(&context));
  SIM_TRY(redeem(handle, Exported::memory, &ticket));
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(ipc_mutex);
  if (!imports.contains({context, ticket})) {
    Place place;
    SIM_TRY(heap_allocate(MemoryKind::ipc, ticket.bytes, context->device, context, &place));
    imports[{context, ticket}].address = place.base;
  }
  Import& imported = imports[{context, ticket}];
  ++imported.opens;
  return store(out, imported.address);
}

CUresult close_memory(CUdeviceptr address) {
  SIM_TRY(require_context());
  const std::lock_guard lock(ipc_mutex);
  const auto found =
      std::find_if(imports.begin(), imports.end(), [&](const auto& entry) { return entry.second.address == address; });
  if (found == imports.end()) return CUDA_ERROR_INVALID_VALUE;
  if (--found->second.opens == 0) {
    heap_release(heap_find(address));
    imports.erase(found);
  }
  return CUDA_SUCCESS;
}

CUresult export_event(CUipcEventHandle* out, CUevent event) {
  SIM_TRY(check_event(event));
  if (!(event->flags & CU_EVENT_INTERPROCESS)) return CUDA_ERROR_INVALID_HANDLE;
  return issue(out, {Exported::event, getpid(), load_time, address_of(event), event->serial, 0});
}

CUresult open_event(CUevent* out, CUipcEventHandle handle) {
  Ticket ticket{};
  SIM_TRY(redeem(handle, Exported::event, &ticket));
  return create_event(out, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
}

}  // namespace

// The addresses go with the rest of the context's memory.
void sweep_ipc_mappings(CUcontext context) {
  const std::lock_guard lock(ipc_mutex);
  std::erase_if(imports, [&](const auto& entry) { return entry.first.first == context; });
}

SIM_EXPORT(cuIpcGetMemHandle, 4010, action, export_memory);
SIM_EXPORT(cuIpcOpenMemHandle, 4010, action, open_memory);
SIM_EXPORT(cuIpcOpenMemHandle_v2, 11000, action, open_memory);
SIM_EXPORT(cuIpcCloseMemHandle, 4010, action, close_memory);
SIM_EXPORT(cuIpcGetEventHandle, 4010, action, export_event);
SIM_EXPORT(cuIpcOpenEventHandle, 4010, action, open_event);

}  // namespace sim
