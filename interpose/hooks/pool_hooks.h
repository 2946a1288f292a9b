// Pools and stream-ordered memory, which lies where its pool or stream is, whatever context is current. A capture turns
// it into graph nodes.
#pragma once
#include "interpose/hooks/graph_hooks.h"

namespace gpuleak::hooks {

struct CreatesPool : Creates<Resource::memory_pool> {
  void succeeded(DriverCall& call, const auto& args) {
    int16_t device = -1;  // an imported pool does not say
    if constexpr (requires { argument_at<1>(args)->location; }) device = device_at(argument_at<1>(args)->location);
    call.recorder().pool_places.set(output_of(args), device);
    call.acquire({.resource = kResource, .address = output_of(args), .device = device});
  }
};

// It gives the default or current pool of a GPU or a location, which is not the caller's to destroy.
struct FindsPool : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    call.recorder().pool_places.set(output_of(args), place(argument_at<1>(args)));
  }

 private:
  static int16_t place(CUdevice device) { return static_cast<int16_t>(device); }
  static int16_t place(const CUmemLocation* location) { return device_at(*location); }
};

struct AllocatesInStream : Allocates<Resource::pool_memory, SizeAt<1>> {
  void succeeded(DriverCall& call, const auto& args) {
    const uint64_t bytes = argument<size_t, 1>(args);
    const int16_t device = device_of(call, args);
    if (CUgraph graph = graph_behind(call, argument_of<CUstream>(args)))
      return add_allocation_node(call, key_of(graph), output_of(args), bytes, device);
    call.acquire({.resource = kResource, .address = output_of(args), .bytes = bytes, .device = device});
    if (!call.tracker().follows_order()) return;
    WorkCall work(call.row);
    const model::Found made = work.find(output_of(args));
    if (made.live && work.submit(argument_of<CUstream>(args)) && work.queue() != nullptr)
      work.use({.found = made, .work = model::make_work(WorkKind::allocation)});
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome == Outcome::out_of_memory)
      call.ran_out_of_memory(kResource, argument<size_t, 1>(args), device_of(call, args));
  }

 private:
  static int16_t device_of(DriverCall& call, const auto& args) {
    if constexpr (std::is_same_v<decltype(argument_at<2>(args)), CUmemoryPool>) {
      if (const int16_t device = call.recorder().pool_places.of(bits_of(argument_at<2>(args))); device != -1)
        return device;
    }
    return call.device_of_stream(bits_of(argument_of<CUstream>(args)));
  }
};

struct FreesInStream : Releases<Resource::pool_memory, Resource::device_memory, Resource::graph_memory> {
  void before(DriverCall& call, const auto& args) {
    graph = graph_behind(call, argument<CUstream, 1>(args));
    call.release_stream = argument<CUstream, 1>(args);
    if (graph == nullptr) Releases::before(call, args);
  }
  void succeeded(DriverCall& call, const auto& args) {
    if (graph == nullptr) return Releases::succeeded(call, args);
    call.recorder().graph_memory.add_free(key_of(graph), argument<CUdeviceptr, 0>(args), call.caller().stack);
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (graph != nullptr) Releases::before(call, args);
    Releases::failed(call, args, result);
  }
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return graph == nullptr && release.is_routine(); }

  CUgraph graph = nullptr;
};

}  // namespace gpuleak::hooks
