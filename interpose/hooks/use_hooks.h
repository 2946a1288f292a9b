// Calls that acquire and release nothing: launches, copies, waits and queries.
#pragma once
#include "interpose/hooks/driver_call.h"
#include "interpose/recorder/brief_call.h"

namespace gpuleak::hooks {

// It only has its handles checked.
struct Uses : DriverHook {
  static constexpr bool kChangesHoldings = false;

  bool done_unless_it_fails(const DriverCall& /*call*/) const { return true; }

  // Launches come here, and the driver has just pushed our code and data out of the nearest caches. So while nothing is
  // amiss, this touches as little as it can.
  template <class Hook, class... Args>
  [[gnu::always_inline]] static CUresult run(Row& row, const void* origin, CUresult (*real)(Args...),
                                             Args... arguments) {
    recorder::BriefCall brief(row.name);
    if (brief.repeats_outer_call()) return real(arguments...);
    UsedHandles handles;
    (handles.add(arguments), ...);
    if (!brief.may_begin() || handles.any_may_be_dead(brief.tracker())) [[unlikely]] {
      return DriverHook::run<Hook>(row, origin, real, arguments...);
    }
    brief.begin();
    const CUresult status = real(arguments...);
    brief.end();
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) [[unlikely]]
      judge<Hook>(row, origin, status, arguments...);
    return status;
  }

 private:
  template <class Hook, class... Args>
  [[gnu::noinline, gnu::cold]] static void judge(Row& row, const void* origin, CUresult status, Args... arguments) {
    DriverCall call(row, origin);
    (call.handles.add(arguments), ...);
    Hook hook;
    conclude_unusual(call, hook, std::tuple<const Args&...>(arguments...), status);
  }
};

// It puts work on the GPU, whose context is therefore not idle.
struct Works : Uses {
  void before(DriverCall& call, const auto& /*args*/) {
    recorder::Devices& devices = call.recorder().devices;
    if (devices.any_unused()) devices.mark_used(call.current_device());
  }
};

struct Copies : Works {
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome != Outcome::bad_argument || call.has_suspects()) return;
    std::apply([&](const auto&... each) { return (blame(call, each, result) || ...); }, args);
  }

 private:
  template <class Argument>
  static bool blame(DriverCall& call, const Argument& candidate, Result result) {
    if constexpr (std::is_same_v<Argument, CUdeviceptr>) {
      return call.tracker().refused_address(call.caller(), candidate, result);
    } else if constexpr (requires { candidate->srcDevice; }) {
      const auto on_gpu = [](CUmemorytype type) {
        return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED;
      };
      return candidate != nullptr && ((on_gpu(candidate->srcMemoryType) && blame(call, candidate->srcDevice, result)) ||
                                      (on_gpu(candidate->dstMemoryType) && blame(call, candidate->dstDevice, result)));
    } else {
      return false;
    }
  }
};

}  // namespace gpuleak::hooks
