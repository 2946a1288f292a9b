// Calls that acquire and release nothing: launches, copies, waits and queries.
#pragma once
#include "interpose/hooks/driver_hook.h"
#include "interpose/recorder/brief_call.h"

namespace gpuleak::hooks {

// It only has its handles checked.
struct Uses : DriverHook {
  static constexpr Effect kEffect = Effect::uses;

  bool done_unless_it_fails(const DriverCall& /*call*/) const { return true; }

  // Launches come here, and the driver has just pushed our code and data out of the nearest caches. So while nothing is
  // amiss, this touches as little as it can.
  template <class Hook, class... Args>
  [[gnu::always_inline]] static CUresult run(Row& row, const void* origin, CUresult (*real)(Args...),
                                             Args... arguments) {
    recorder::BriefCall brief(row.name);
    if (brief.repeats_outer_call()) return real(arguments...);
    checks::UsedHandles handles;
    add_handles(handles, arguments...);
    if (!brief.may_begin() || brief.ask(checks::Screening{handles})) [[unlikely]]
      return run_in_full<Hook>(row, origin, real, arguments...);
    brief.begin();
    const CUresult status = real(arguments...);
    brief.end();
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) [[unlikely]]
      conclude<Hook>(row, origin, status, real, arguments...);
    return status;
  }

 private:
  template <class Hook, class... Args>
  [[gnu::noinline]] static CUresult run_in_full(Row& row, const void* origin, CUresult (*real)(Args...),
                                                Args... arguments) {
    return DriverHook::run<Hook>(row, origin, real, arguments...);
  }

  template <class Hook, class... Args>
  [[gnu::noinline, gnu::cold]] static void conclude(Row& row, const void* origin, CUresult status,
                                                    CUresult (*real)(Args...), Args... arguments) {
    InvocationOf<Hook, Args...> invocation(real, arguments...);
    conclude_brief_call(row, origin, invocation, status);
  }
};

// It puts work on its stream's GPU, whose context is therefore not idle.
struct Works : Uses {
  void before(DriverCall& call, const auto& args) {
    if (!call.recorder().devices.any_unused()) return;
    checks::UsedHandles handles;
    args.pass_to([&](const auto&... each) { add_handles(handles, each...); });
    mark_gpu(call, handles);
  }

 private:
  [[gnu::noinline]] static void mark_gpu(DriverCall& call, const checks::UsedHandles& handles) {
    int16_t device = -1;
    handles.for_each([&](Key handle) {
      if (handle.space == Resource::stream) device = call.device_of_stream(handle.value);
    });
    call.recorder().devices.mark_used(device != -1 ? device : call.current_device());
  }
};

// It explains an address that the driver refuses.
struct TakesAddresses : Works {
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome != Outcome::bad_argument || call.has_pending_faults()) return;
    args.pass_to([&](const auto&... each) { return (explains(call, each, result) || ...); });
  }

 private:
  template <class Argument>
  static bool explains(DriverCall& call, const Argument& candidate, Result result) {
    if constexpr (std::is_same_v<Argument, CUdeviceptr>) {
      return call.ask(checks::AddressRefused{candidate, result});
    } else if constexpr (requires { candidate->srcDevice; }) {
      const auto on_gpu = [](CUmemorytype type) {
        return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED;
      };
      return candidate != nullptr &&
             ((on_gpu(candidate->srcMemoryType) && explains(call, candidate->srcDevice, result)) ||
              (on_gpu(candidate->dstMemoryType) && explains(call, candidate->dstDevice, result)));
    } else {
      return false;
    }
  }
};

}  // namespace gpuleak::hooks
