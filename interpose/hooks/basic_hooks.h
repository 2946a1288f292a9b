// The hooks that serve most rows: creating and releasing.
#pragma once
#include "interpose/hooks/driver_hook.h"

namespace gpuleak::hooks {

// Every acquiring call returns its pointer or handle through its first argument.
uint64_t output_of(const auto& args) { return bits_of(*argument_at<0>(args)); }

enum class Owner : uint8_t {
  context,  // it dies with its context
  process,
};

constexpr Owner usual_owner(Resource kind) { return row_of(kind).survives_reset ? Owner::process : Owner::context; }

struct NoSize {
  static uint64_t of(const auto& /*args*/, bool /*succeeded*/) { return 0; }
};

template <size_t kIndex>
struct SizeAt {
  static uint64_t of(const auto& args, bool /*succeeded*/) { return argument<size_t, kIndex>(args); }
};

template <Resource kKind, class Size, Owner kOwner = usual_owner(kKind)>
struct Allocates : DriverHook {
  static constexpr Effect kEffect = Effect::acquires;
  static constexpr Resource kResource = kKind;
  static constexpr bool kFrequent = true;

  // The stack is taken first, so that a crash inside the call has one.
  void before(DriverCall& call, const auto& /*args*/) { call.caller(); }
  void succeeded(DriverCall& call, const auto& args) {
    call.acquire({.resource = kKind,
                  .address = output_of(args),
                  .bytes = Size::of(args, true),
                  .dies_with_context = kOwner == Owner::context});
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome != Outcome::out_of_memory || row_of(kKind).only_address_space) return;
    call.ran_out_of_memory(kKind, Size::of(args, false), -1);
  }
};

template <Resource kKind, Owner kOwner = usual_owner(kKind)>
using Creates = Allocates<kKind, NoSize, kOwner>;

// It accepts each of these kinds.
template <Resource kKind, Resource... kOthers>
struct Releases : DriverHook {
  static constexpr Effect kEffect = Effect::releases;
  static constexpr Resource kResource = kKind;
  static constexpr bool kFrequent = true;
  static constexpr bool kHousekeeping = kKind == Resource::module;

  void before(DriverCall& call, const auto& args) {
    if (const uint64_t handle = bits_of(argument_at<0>(args)); handle != 0)
      call.begin_release(Key(kKind, handle), release);
  }
  void succeeded(DriverCall& call, const auto& args) { failed(call, args, {Outcome::success, 0}); }
  void failed(DriverCall& call, const auto& /*args*/, Result result) {
    if (release.claim.key.value != 0) call.end_release(release, {kKind, kOthers...}, result);
  }
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return release.is_routine(); }

  checks::Release release;
};

struct UnloadsCode : Releases<Resource::module> {
  void before(DriverCall& call, const auto& args) {
    ++call.recorder().code_unloads;
    Releases::before(call, args);
  }
};

}  // namespace gpuleak::hooks
