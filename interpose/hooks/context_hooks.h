// Contexts, and what their end sweeps away.
#pragma once
#include "interpose/hooks/basic_hooks.h"

namespace gpuleak::hooks {

inline void sweep_context(DriverCall& call, uint64_t identity) {
  checks::destroy_context(call, identity);
  call.recorder().files.write_interim(call.recorder().ledger);
}

template <size_t kDeviceIndex>
struct CreatesContext : Creates<Resource::context> {
  void succeeded(DriverCall& call, const auto& args) {
    const auto device = argument<CUdevice, kDeviceIndex>(args);
    note_device(call, device, call.caller().stack);
    call.acquire({.resource = kResource, .address = output_of(args), .device = static_cast<int16_t>(device)});
  }
};

struct AttachesContext : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    call.tracker().amend(Key(Resource::context, output_of(args)), [](ledger::Slot& slot) { ++slot.references; });
  }
};

struct DestroysContext : Releases<Resource::context> {
  void before(DriverCall& call, const auto& args) {
    Releases::before(call, args);
    if (release.claim.last_reference()) identity = context_identity(argument<CUcontext, 0>(args));
  }
  void succeeded(DriverCall& call, const auto& args) {
    Releases::succeeded(call, args);
    if (identity != 0) sweep_context(call, identity);
  }
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return false; }

  uint64_t identity = 0;
};

// A primary context keeps its handle through resets.
inline constinit std::array<std::atomic<CUcontext>, 256> primary_contexts{};

struct RetainsPrimary : Creates<Resource::context> {
  void succeeded(DriverCall& call, const auto& args) {
    const auto device = argument<CUdevice, 1>(args);
    primary_contexts[static_cast<uint8_t>(device)] = *argument<CUcontext*, 0>(args);
    note_device(call, device, call.caller().stack);
    call.recorder().primary_retains.retain(call.tracker(), call.caller(), static_cast<int16_t>(device),
                                           bits_of(call.origin));
  }
};

struct ResetsPrimary : DriverHook {
  static constexpr Resource kResource = Resource::context;

  void before(DriverCall& call, const auto& args) {
    const auto device = argument<CUdevice, 0>(args);
    CUcontext context = primary_contexts[static_cast<uint8_t>(device)];
    call.caller();
    if (context != nullptr && primary_context_is_active(device)) identity = context_identity(context);
  }
  void succeeded(DriverCall& call, const auto& /*args*/) {
    if (identity != 0) sweep_context(call, identity);
  }

  uint64_t identity = 0;
};

struct ReleasesPrimary : ResetsPrimary {
  static constexpr Effect kEffect = Effect::releases;
  static constexpr bool kHousekeeping = true;

  void succeeded(DriverCall& call, const auto& args) {
    failed(call, args, {Outcome::success, 0});
    // Retains that no hook saw defeat counting, so the driver is asked whether this was the last.
    if (identity != 0 && !primary_context_is_active(argument<CUdevice, 0>(args))) sweep_context(call, identity);
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (call.failure_is_ignored) return;
    const auto device = static_cast<int16_t>(argument<CUdevice, 0>(args));
    checks::release_primary(call, call.recorder().primary_retains, device, bits_of(call.origin), result);
  }
};

}  // namespace gpuleak::hooks
