// Pools and stream-ordered memory, which lies where its pool or stream is, whatever context is current. A capture turns
// it into graph nodes.
#pragma once
#include "interpose/holders/looks.h"
#include "interpose/hooks/graph_hooks.h"

namespace gpuleak::hooks {

struct CreatesPool : Creates<Resource::memory_pool> {
  void succeeded(DriverCall& call, const auto& args) {
    int16_t device = -1;  // an imported pool does not say
    if constexpr (requires { argument_at<1>(args)->location; }) device = device_at(argument_at<1>(args)->location);
    call.recorder().pool_places.set(output_of(args), device);
    if (device >= 0) call.recorder().own_pools.add(output_of(args), device);
    call.acquire({.resource = kResource, .address = output_of(args), .device = device});
  }
};

struct DestroysPool : Releases<Resource::memory_pool> {
  void before(DriverCall& call, const auto& args) {
    call.recorder().own_pools.remove(bits_of(argument_at<0>(args)));
    Releases::before(call, args);
  }
};

struct TrimsPool : DriverHook {
  static constexpr Effect kEffect = Effect::uses;

  void succeeded(DriverCall& call, const auto& /*args*/) {
    call.recorder().devices.sample_soon();
    if (call.recorder().devices.claim_sample(call.time())) sample_device_memory(call);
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
    if (bytes >= kLargeForPool) sample_if_new_peak(call);
    holders::look_if_needed(call);
    if (!call.tracker().follows_order()) return;
    WorkCall work(call.row);
    const model::Found made = work.find_whole(output_of(args));
    if (made.live && work.submit(argument_of<CUstream>(args)) && work.queue() != nullptr)
      work.use({.found = made, .work = model::make_work(WorkKind::allocation)});
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (result.outcome == Outcome::out_of_memory)
      call.ran_out_of_memory(kResource, argument<size_t, 1>(args), device_of(call, args));
  }

 private:
  static constexpr uint64_t kLargeForPool = 16 << 20;

  // A short run would end before the next sample.
  [[gnu::noinline]] static void sample_if_new_peak(DriverCall& call) {
    const ledger::Peak& peak = call.recorder().ledger.header().peaks[static_cast<size_t>(kResource)];
    if (ledger::observe(peak.time) == call.time()) call.recorder().devices.sample_soon();
  }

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
