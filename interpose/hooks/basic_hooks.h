// The hooks that serve most rows: creating and releasing.
#pragma once
#include "interpose/hooks/driver_call.h"

namespace gpuleak::hooks {

// An argument, which must be of the given type.
template <class Expected, size_t kIndex, class Args>
Expected argument(const Args& args) {
  static_assert(std::is_same_v<std::remove_cvref_t<std::tuple_element_t<kIndex, Args>>, Expected>,
                "the row names the wrong argument");
  return std::get<kIndex>(args);
}

// Every acquiring call returns its pointer or handle through its first argument.
uint64_t output_of(const auto& args) { return bits_of(*std::get<0>(args)); }

enum class Owner : uint8_t {
  context,  // it dies with its context
  process,
};

struct NoSize {
  static uint64_t of(const auto& /*args*/, bool /*succeeded*/) { return 0; }
};

template <size_t kIndex>
struct SizeAt {
  static uint64_t of(const auto& args, bool /*succeeded*/) { return argument<size_t, kIndex>(args); }
};

template <Resource kKind, class Size, Owner kOwner = Owner::context>
struct Allocates : DriverHook {
  static constexpr Resource kResource = kKind;

  // The stack is taken first, so that a crash inside the call has one.
  void before(DriverCall& call, const auto& /*args*/) { call.caller(); }
  void succeeded(DriverCall& call, const auto& args) {
    call.acquire({.resource = kKind,
                  .address = output_of(args),
                  .bytes = Size::of(args, true),
                  .dies_with_context = kOwner == Owner::context});
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    // Programs find the size of the address space by asking for too much of it.
    if (result.outcome != Outcome::out_of_memory || kKind == Resource::vmm_reservation) return;
    call.ran_out_of_memory(kKind, Size::of(args, false), -1);
  }
};

template <Resource kKind, Owner kOwner = Owner::context>
using Creates = Allocates<kKind, NoSize, kOwner>;

// It accepts each of these kinds.
template <Resource kKind, Resource... kOthers>
struct Releases : DriverHook {
  static constexpr bool kReleasesFirstArgument = true;
  static constexpr bool kHousekeeping = kKind == Resource::module;

  void before(DriverCall& call, const auto& args) {
    if (const uint64_t handle = bits_of(std::get<0>(args)); handle != 0) call.claim(Key(kKind, handle), claim);
  }
  void succeeded(DriverCall& call, const auto& args) { failed(call, args, {Outcome::success, 0}); }
  void failed(DriverCall& call, const auto& /*args*/, Result result) {
    if (claim.key.value != 0) call.settle(claim, {kKind, kOthers...}, result);
  }
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return claim.is_routine(); }

  model::Claim claim;
};

}  // namespace gpuleak::hooks
