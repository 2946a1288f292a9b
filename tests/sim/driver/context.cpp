#include "tests/sim/driver/context.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/work_queue.h"

namespace sim {
namespace {

// Linked by hand, because thread-local destructors run before the static ones that still call CUDA.
struct StackEntry {
  CUcontext context;
  StackEntry* below;
};

constinit thread_local StackEntry top{};
constinit HandleTable<CUctx_st> contexts;
constinit std::array<CUcontext, kMaxDevices> primaries{};
constinit std::mutex primaries_mutex;
constinit std::atomic<unsigned long long> last_context_id{0};

void tear_down(CUcontext context) {
  if (context->id == 0) return;
  wait_for(unfinished_in_context(context));
  for (auto* sweep :
       {sweep_graph_execs, sweep_streams, sweep_default_streams, sweep_events, sweep_textures, sweep_arrays,
        sweep_modules, sweep_links, sweep_interop, sweep_ipc_mappings, sweep_host_registrations, sweep_memory}) {
    sweep(context);
  }
  context->id = 0;
  std::atomic_ref(context->raised_fault) = CUDA_SUCCESS;
  std::atomic_ref(context->known_fault) = CUDA_SUCCESS;
}

CUresult push(CUcontext context) {
  if (!contexts.is_live(context)) return CUDA_ERROR_INVALID_CONTEXT;
  top = {context, top.context ? new StackEntry(top) : nullptr};
  return CUDA_SUCCESS;
}

CUresult pop(CUcontext* out) {
  if (!top.context) return CUDA_ERROR_INVALID_CONTEXT;
  store_if_wanted(out, top.context);
  const std::unique_ptr<StackEntry> below(top.below);
  top = below ? *below : StackEntry{};
  return CUDA_SUCCESS;
}

CUresult set_current(CUcontext context) {
  if (context && !contexts.is_live(context)) return CUDA_ERROR_INVALID_CONTEXT;
  make_current(context);
  return CUDA_SUCCESS;
}

CUresult get_current(CUcontext* out) { return store(out, current_context()); }

CUresult create_context(CUcontext* out, unsigned flags, CUdevice device) {
  SIM_TRY(check_device(device));
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  *out = contexts.create({.device = device, .flags = flags, .id = ++last_context_id, .retains = 1});
  return push(*out);
}

CUresult create_v3(CUcontext* out, const void* /*affinities*/, int /*count*/, unsigned flags, CUdevice device) {
  return create_context(out, flags, device);
}

CUresult create_v4(CUcontext* out, const void* /*parameters*/, unsigned flags, CUdevice device) {
  return create_context(out, flags, device);
}

CUresult destroy_context(CUcontext context) {
  if (!context) return CUDA_ERROR_INVALID_VALUE;
  if (!contexts.is_live(context) || context->is_primary || context->primary) return CUDA_ERROR_INVALID_CONTEXT;
  if (context == current_context()) pop(nullptr);
  tear_down(context);
  contexts.destroy(context);
  return CUDA_SUCCESS;
}

CUresult attach(CUcontext* out, unsigned /*flags*/) {
  SIM_TRY(usable_context(out));
  ++(*out)->retains;
  return CUDA_SUCCESS;
}

CUresult detach(CUcontext context) {
  SIM_TRY(check_alive(context));
  return --context->retains == 0 ? destroy_context(context) : CUDA_SUCCESS;
}

template <class Value, Value CUctx_st::*Field>
CUresult get_context_field(CUcontext context, Value* out) {
  if (!context) context = current_context();
  SIM_TRY(check_alive(context));
  return store(out, context->*Field);
}

CUresult get_id(CUcontext context, unsigned long long* out) {
  return get_context_field<unsigned long long, &CUctx_st::id>(context, out);
}

CUresult get_device_of(CUdevice* out, CUcontext context) {
  if (!context) context = current_context();
  // An inactive primary context still knows its device.
  if (!contexts.is_live(context)) return check_alive(context);
  return store(out, context->device);
}

CUresult get_context_device(CUdevice* out) { return get_device_of(out, nullptr); }

CUresult get_context_flags(unsigned* out) { return get_context_field<unsigned, &CUctx_st::flags>(nullptr, out); }

CUresult get_api_version(CUcontext context, unsigned* out) {
  SIM_TRY(check_alive(context ? context : current_context()));
  return store(out, 3020U);
}

CUresult get_limit(std::size_t* out) {
  SIM_TRY(require_context());
  return store(out, 8 * kMiB);
}

CUresult get_priority_range(int* least, int* greatest) {
  SIM_TRY(require_context());
  store_if_wanted(least, 0);
  store_if_wanted(greatest, -5);
  return CUDA_SUCCESS;
}

template <class Action>
CUresult with_primary(CUdevice device, Action action) {
  SIM_TRY(check_device(device));
  const std::lock_guard lock(primaries_mutex);
  if (!primaries[device]) primaries[device] = contexts.create({.device = device, .is_primary = true});
  return action(primaries[device]);
}

CUresult retain_primary(CUcontext* out, CUdevice device) {
  return with_primary(device, [&](CUcontext primary) {
    SIM_TRY(store(out, primary));
    if (primary->id == 0) primary->id = ++last_context_id;
    ++primary->retains;
    return CUDA_SUCCESS;
  });
}

CUresult release_primary(CUdevice device) {
  return with_primary(device, [](CUcontext primary) {
    if (primary->retains == 0) return CUDA_ERROR_INVALID_CONTEXT;
    if (primary->retains == primary->greens) return CUDA_ERROR_NOT_PERMITTED;
    if (--primary->retains == 0) tear_down(primary);
    return CUDA_SUCCESS;
  });
}

CUresult reset_primary(CUdevice device) {
  return with_primary(device, [](CUcontext primary) {
    if (primary->greens != 0) return CUDA_ERROR_NOT_PERMITTED;
    tear_down(primary);
    return CUDA_SUCCESS;
  });
}

CUresult get_primary_state(CUdevice device, unsigned* flags, int* active) {
  return with_primary(device, [&](CUcontext primary) {
    SIM_TRY(store(flags, primary->flags));
    return store(active, primary->id != 0);
  });
}

CUresult set_primary_flags(CUdevice device, unsigned flags) {
  return with_primary(device, [&](CUcontext primary) { return store(&primary->flags, flags); });
}

CUresult fault() {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  raise_fault(context, CUDA_ERROR_LAUNCH_FAILED);
  learn_of_fault(context);
  return CUDA_SUCCESS;
}

}  // namespace

CUcontext current_context() { return top.context; }

void make_current(CUcontext context) {
  if (context) {
    top.context = context;
  } else {
    pop(nullptr);
  }
}

CUresult check_alive(CUcontext context) {
  if (!context) return CUDA_ERROR_INVALID_CONTEXT;
  return contexts.is_live(context) && context->id != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void raise_fault(CUcontext context, CUresult fault) {
  CUresult none = CUDA_SUCCESS;
  std::atomic_ref(context->raised_fault).compare_exchange_strong(none, fault);
}

CUresult raised_fault(CUcontext context) { return std::atomic_ref(context->raised_fault); }

CUresult learn_of_fault(CUcontext context) {
  const CUresult fault = raised_fault(context);
  if (fault != CUDA_SUCCESS) std::atomic_ref(context->known_fault) = fault;
  return fault;
}

CUresult known_fault(CUcontext context) { return std::atomic_ref(context->known_fault); }

CUresult create_green_context(CUcontext* out, CUdevice device) {
  CUcontext primary = nullptr;
  SIM_TRY(retain_primary(&primary, device));
  return with_primary(device, [&](CUcontext /*primary*/) {
    ++primary->greens;
    return store(out, contexts.create({.device = device, .id = ++last_context_id, .primary = primary}));
  });
}

// Its handle and its streams stay, and answer that it was destroyed. Execs stay too.
CUresult destroy_green_context(CUcontext green) {
  SIM_TRY(check_alive(green));
  if (!green->primary) return CUDA_ERROR_INVALID_CONTEXT;
  green->id = 0;
  SIM_TRY(with_primary(green->device, [](CUcontext primary) { return store(&primary->greens, primary->greens - 1); }));
  return release_primary(green->device);
}

CUresult usable_context(CUcontext* out) {
  CUcontext context = current_context();
  SIM_TRY(check_alive(context));
  SIM_TRY(known_fault(owner_of(context)));
  return store(out, owner_of(context));
}

CUresult require_context() {
  CUcontext unused = nullptr;
  return usable_context(&unused);
}

SIM_EXPORT(cuCtxCreate, 2000, action, create_context);
SIM_EXPORT(cuCtxCreate_v2, 3020, action, create_context);
SIM_EXPORT(cuCtxCreate_v3, 11040, action, create_v3);
SIM_EXPORT(cuCtxCreate_v4, 12050, action, create_v4);
SIM_EXPORT(cuCtxDestroy, 2000, action, destroy_context);
SIM_EXPORT(cuCtxDestroy_v2, 4000, action, destroy_context);
SIM_EXPORT(cuCtxAttach, 2000, action, attach);
SIM_EXPORT(cuCtxDetach, 2000, action, detach);
SIM_EXPORT(cuCtxPushCurrent, 2000, query, push);
SIM_EXPORT(cuCtxPushCurrent_v2, 4000, query, push);
SIM_EXPORT(cuCtxPopCurrent, 2000, query, pop);
SIM_EXPORT(cuCtxPopCurrent_v2, 4000, query, pop);
SIM_EXPORT(cuCtxSetCurrent, 4000, query, set_current);
SIM_EXPORT(cuCtxGetCurrent, 4000, query, get_current);
SIM_EXPORT(cuCtxGetId, 12000, query, get_id);
SIM_EXPORT(cuCtxGetDevice, 2000, query, get_context_device);
SIM_EXPORT(cuCtxGetDevice_v2, 13000, query, get_device_of);
SIM_EXPORT(cuCtxGetFlags, 7000, query, get_context_flags);
SIM_EXPORT(cuCtxGetApiVersion, 3020, query, get_api_version);
SIM_EXPORT(cuCtxGetStreamPriorityRange, 5050, query, get_priority_range);
SIM_EXPORT(cuCtxGetLimit, 3010, query, get_limit);
SIM_EXPORT(cuCtxSetFlags, 12010, action, require_context);
SIM_EXPORT(cuProfilerStart, 4000, action, require_context);
SIM_EXPORT(cuProfilerStop, 4000, action, require_context);
SIM_EXPORT(cuCtxSetLimit, 3010, action, require_context);
SIM_EXPORT(cuCtxSetCacheConfig, 3020, action, require_context);
SIM_EXPORT(cuCtxEnablePeerAccess, 4000, action, require_context);
SIM_EXPORT(cuCtxDisablePeerAccess, 4000, action, require_context);
SIM_EXPORT(cuDevicePrimaryCtxRetain, 7000, action, retain_primary);
SIM_EXPORT(cuDevicePrimaryCtxRelease, 7000, action, release_primary);
SIM_EXPORT(cuDevicePrimaryCtxRelease_v2, 11000, action, release_primary);
SIM_EXPORT(cuDevicePrimaryCtxReset, 7000, action, reset_primary);
SIM_EXPORT(cuDevicePrimaryCtxReset_v2, 11000, action, reset_primary);
SIM_EXPORT(cuDevicePrimaryCtxGetState, 7000, query, get_primary_state);
SIM_EXPORT(cuDevicePrimaryCtxSetFlags, 7000, action, set_primary_flags);
SIM_EXPORT(cuDevicePrimaryCtxSetFlags_v2, 11000, action, set_primary_flags);
SIM_EXPORT(cuSimKernelFault, 0, action, fault);

}  // namespace sim
