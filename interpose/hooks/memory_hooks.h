// Memory whose size or lifetime needs more than the basic hooks: arrays, registrations, VMM and IPC.
#pragma once
#include "interpose/hooks/array_size.h"
#include "interpose/hooks/basic_hooks.h"

namespace gpuleak::hooks {

struct PitchedSize {
  static uint64_t of(const auto& args, bool succeeded) {
    return (succeeded ? *argument<size_t*, 1>(args) : argument<size_t, 2>(args)) * argument<size_t, 3>(args);
  }
};

struct BufferSize {
  static uint64_t of(const auto& args, bool /*succeeded*/) { return argument_at<2>(args)->size; }
};

struct ArraySize {
  static uint64_t of(const auto& args, bool /*succeeded*/) { return array_bytes(*argument_at<1>(args)); }
};

struct MipmapSize {
  static uint64_t of(const auto& args, bool /*succeeded*/) {
    return array_bytes(*argument_at<1>(args), argument<unsigned, 2>(args));
  }
};

struct Registers : Allocates<Resource::host_registration, SizeAt<1>> {
  void succeeded(DriverCall& call, const auto& args) {
    call.acquire({.resource = kResource,
                  .address = bits_of(argument<void*, 0>(args)),
                  .bytes = argument<size_t, 1>(args),
                  .dies_with_context = true});
  }
};

struct CreatesPhysical : Allocates<Resource::vmm_allocation, SizeAt<1>> {
  void succeeded(DriverCall& call, const auto& args) {
    call.acquire({.resource = kResource,
                  .address = output_of(args),
                  .bytes = argument<size_t, 1>(args),
                  .device = device_of(args)});
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome == Outcome::out_of_memory)
      call.ran_out_of_memory(kResource, argument<size_t, 1>(args), device_of(args));
  }

 private:
  static int16_t device_of(const auto& args) {
    const CUmemLocation& location = argument<const CUmemAllocationProp*, 2>(args)->location;
    return static_cast<int16_t>(location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : -1);
  }
};

// It adds a reference, or brings back a handle that was released while its memory stayed mapped.
struct RetainsPhysical : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    const uint64_t address = bits_of(argument<void*, 1>(args));
    const auto mapping = call.tracker().mappings().first_overlap(address, address + 1);
    call.acquire({.resource = Resource::vmm_allocation,
                  .address = output_of(args),
                  .bytes = mapping ? mapping->end - mapping->start : 0});
  }
};

struct Maps : Allocates<Resource::vmm_mapping, SizeAt<1>> {
  void succeeded(DriverCall& call, const auto& args) {
    call.acquire(
        {.resource = kResource, .address = argument<CUdeviceptr, 0>(args), .bytes = argument<size_t, 1>(args)});
  }
};

// One call may cover several adjacent mappings.
struct Unmaps : DriverHook {
  static constexpr Effect kEffect = Effect::releases;

  void before(DriverCall& call, const auto& args) {
    const uint64_t start = argument<CUdeviceptr, 0>(args);
    const uint64_t end = start + argument<size_t, 1>(args);
    const model::RangeSet& mappings = call.tracker().mappings();
    for (auto mapping = mappings.first_overlap(start, end); mapping;
         mapping = mappings.first_overlap(mapping->end, end)) {
      if (mapping->start >= start)
        call.begin_release(Key(Resource::vmm_mapping, mapping->start), releases.emplace_back());
    }
    // The driver accepts a second unmap, so no fault is pending in advance.
    if (releases.empty() && start != 0) releases.emplace_back().claim.key = Key(Resource::vmm_mapping, start);
  }
  void succeeded(DriverCall& call, const auto& args) { failed(call, args, {Outcome::success, 0}); }
  void failed(DriverCall& call, const auto& /*args*/, Result result) {
    for (const checks::Release& release : releases) call.end_release(release, {Resource::vmm_mapping}, result);
  }

  std::vector<checks::Release> releases;
};

// The same on both sides, whatever they were built with.
template <class Handle>
uint64_t digest_of(const Handle& handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return digest_of(*handle);
  } else {
    uint64_t digest = 0;
    for (const auto byte : handle.reserved) digest = model::mix(digest + static_cast<unsigned char>(byte) + 1);
    return digest;
  }
}

template <Resource kKind>
struct Exports : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    const uint64_t given = bits_of(argument_at<1>(args));
    const uint64_t exported = kKind == Resource::device_memory ? range_around(given).start : given;
    call.tracker().share(Key(kKind, exported), digest_of(argument_at<0>(args)), true);
  }
};

template <Resource kKind, size_t kHandleIndex>
struct Imports : Creates<kKind> {
  void succeeded(DriverCall& call, const auto& args) {
    const uint64_t address = output_of(args);
    call.acquire({.resource = kKind,
                  .address = address,
                  .bytes = model::is_pointer(kKind) ? range_around(address).bytes : 0,
                  .dies_with_context = usual_owner(kKind) == Owner::context,
                  .counted = model::is_pointer(kKind)});
    call.tracker().share(Key(kKind, address), digest_of(argument_at<kHandleIndex>(args)), false);
  }
};

}  // namespace gpuleak::hooks
