// Contexts, and what their end sweeps away.
#pragma once
#include "interpose/hooks/basic_hooks.h"

namespace gpuleak::hooks {

inline void sweep_context(DriverCall& call, uint64_t identity) {
  ++call.recorder().code_unloads;
  checks::destroy_context(call, identity, call.recorder().graph_contexts.take_execs_in(identity));
  call.recorder().files.write_interim(call.recorder().ledger);
}

// The model learns of a context as it is made, not at its first use, so that it knows how many there are.
inline model::Context* add_context(DriverCall& call, uint64_t identity, CUdevice device,
                                   model::Context* primary = nullptr) {
  note_device(call, device, call.caller().stack);
  return identity != 0 ? &call.tracker().contexts().open(identity, static_cast<int16_t>(device), primary) : nullptr;
}

template <size_t kDeviceIndex>
struct CreatesContext : Creates<Resource::context> {
  void succeeded(DriverCall& call, const auto& args) {
    const auto device = argument<CUdevice, kDeviceIndex>(args);
    add_context(call, context_identity(*argument<CUcontext*, 0>(args)), device);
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
    call.tell(checks::ContextEnding{});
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
    CUcontext context = primary_contexts[static_cast<uint8_t>(device)] = *argument<CUcontext*, 0>(args);
    add_context(call, context_identity(context), device);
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
    call.tell(checks::ContextEnding{});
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

// A green context retains its GPU's primary one, and owns nothing but streams.
struct CreatesGreenContext : Creates<Resource::context> {
  void succeeded(DriverCall& call, const auto& args) {
    const auto device = argument<CUdevice, 2>(args);
    model::Context* primary = add_context(call, identity_of_retained_primary(device), device);
    if (primary != nullptr) add_context(call, green_identity(*argument_at<0>(args)), device, primary);
    call.acquire({.resource = kResource, .address = output_of(args), .device = static_cast<int16_t>(device)});
  }
};

struct DestroysGreenContext : DestroysContext {
  void before(DriverCall& call, const auto& args) {
    Releases::before(call, args);
    if (!release.claim.last_reference()) return;
    call.tell(checks::ContextEnding{});
    const model::Context* green = call.tracker().contexts().find(green_identity(argument_at<0>(args)));
    if (green == nullptr || green->primary == nullptr) return;
    identity = green->identity;
    primary = green->primary->identity;
    device = green->device;
  }
  void succeeded(DriverCall& call, const auto& args) {
    Releases::succeeded(call, args);
    if (identity == 0) return;
    call.recorder().graph_contexts.strand_execs_in(identity, call.caller().stack);
    ++call.recorder().code_unloads;
    checks::destroy_context(call, identity);
    if (!primary_context_is_active(device)) sweep_context(call, primary);
  }

  uint64_t primary = 0;
  CUdevice device = 0;
};

struct CreatesGreenStream : Creates<Resource::stream> {
  static model::Context* context_of(DriverCall& call, const auto& args) {
    return call.tracker().contexts().find(green_identity(argument_at<1>(args)));
  }
  void succeeded(DriverCall& call, const auto& args) {
    model::Context* green = context_of(call, args);
    call.acquire(
        {.resource = kResource, .address = output_of(args), .context = green, .dies_with_context = green != nullptr});
  }
};

}  // namespace gpuleak::hooks
