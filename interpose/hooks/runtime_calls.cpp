#include "interpose/hooks/runtime_calls.h"

#include <algorithm>
#include <bit>

#include "interpose/hooks/driver.h"
#include "interpose/hooks/results.h"

namespace gpuleak::hooks {
namespace {

using enum Resource;
using enum RuntimeCall::Effect;

// Left out on purpose: cudaGetDevice, cudaGetLastError and the like, with which correct code asks whether it is too
// late.
constinit RuntimeCall calls[] = {
    {{"cudaFree"}, releases, device_memory},
    {{"cudaFreeAsync"}, releases, pool_memory},
    {{"cudaFreeHost"}, releases, pinned_memory},
    {{"cudaHostUnregister"}, releases, host_registration},
    {{"cudaFreeArray"}, releases, array},
    {{"cudaFreeMipmappedArray"}, releases, array},
    {{"cudaMemPoolDestroy"}, releases, memory_pool},
    {{"cudaDestroyTextureObject"}, releases, texture_object},
    {{"cudaDestroySurfaceObject"}, releases, surface_object},
    {{"cudaIpcCloseMemHandle"}, releases, ipc_mapping},
    {{"cudaStreamDestroy"}, releases, stream},
    {{"cudaEventDestroy"}, releases, event},
    {{"cudaGraphDestroy"}, releases, graph},
    {{"cudaGraphExecDestroy"}, releases, graph_exec},
    {{"cudaMalloc"}, acquires, device_memory},
    {{"cudaMallocPitch"}, acquires, device_memory},
    {{"cudaMalloc3D"}, acquires, device_memory},
    {{"cudaMallocManaged"}, acquires, managed_memory},
    {{"cudaMallocHost"}, acquires, pinned_memory},
    {{"cudaHostAlloc"}, acquires, pinned_memory},
    {{"cudaHostRegister"}, acquires, host_registration},
    {{"cudaMallocAsync"}, acquires, pool_memory},
    {{"cudaMallocFromPoolAsync"}, acquires, pool_memory},
    {{"cudaMallocArray"}, acquires, array},
    {{"cudaMalloc3DArray"}, acquires, array},
    {{"cudaIpcOpenMemHandle"}, acquires, ipc_mapping},
    {{"cudaStreamCreate"}, acquires, stream},
    {{"cudaStreamCreateWithFlags"}, acquires, stream},
    {{"cudaStreamCreateWithPriority"}, acquires, stream},
    {{"cudaEventCreate"}, acquires, event},
    {{"cudaEventCreateWithFlags"}, acquires, event},
    {{"cudaGraphCreate"}, acquires, graph},
    {{"cudaSetDevice"}, uses},
    {{"cudaDeviceReset"}, uses},
    {{"cudaDeviceSynchronize"}, uses},
    {{"cudaMemGetInfo"}, uses},
    {{"cudaStreamSynchronize"}, uses, stream},
    {{"cudaStreamQuery"}, uses, stream},
    {{"cudaStreamWaitEvent"}, uses, stream},
    {{"cudaLaunchHostFunc"}, uses, stream},
    {{"cudaEventRecord"}, uses, event},
    {{"cudaEventRecordWithFlags"}, uses, event},
    {{"cudaEventSynchronize"}, uses, event},
    {{"cudaEventQuery"}, uses, event},
    {{"cudaEventElapsedTime"}, uses, event, 1},
    {{"cudaGraphLaunch"}, uses, graph_exec},
    {{"cudaMemcpy"}, uses},
    {{"cudaMemcpyAsync"}, uses},
    {{"cudaMemcpy2D"}, uses},
    {{"cudaMemcpy2DAsync"}, uses},
    {{"cudaMemcpy3D"}, uses},
    {{"cudaMemcpy3DAsync"}, uses},
    {{"cudaMemcpyPeer"}, uses},
    {{"cudaMemcpyPeerAsync"}, uses},
    {{"cudaMemcpyToSymbol"}, uses},
    {{"cudaMemcpyFromSymbol"}, uses},
    {{"cudaMemset"}, uses},
    {{"cudaMemsetAsync"}, uses},
    {{"cudaMemset2D"}, uses},
    {{"cudaMemPrefetchAsync"}, uses},
    {{"cudaLaunchKernel"}, uses},
    {{"cudaLaunchKernelExC"}, uses},
    {{"cudaLaunchCooperativeKernel"}, uses},
    {{"__cudaLaunchKernel"}, uses},
    {{"__cudaPushCallConfiguration"}, uses},
};

void record_untimely(RuntimeCall& called, uint64_t handle, model::Result result) {
  if (called.effect == releases && handle == 0) return;  // it would have done nothing
  if (result.outcome == model::Outcome::after_fork) start_recording();
  recorder::Call call(called.name);
  call.record([&] {
    const model::Context* context = call.state().context;
    if (is_numbered_by_device(called.resource))
      handle = object_address(handle, context != nullptr ? context->device : int16_t{0});
    model::Tracker& tracker = call.tracker();
    const model::Key key(called.resource, called.effect == acquires || called.resource == unknown ? 0 : handle);
    if (called.effect == releases)
      return tracker.settle(call.caller(), tracker.claim(call.caller(), key), {called.resource}, result);
    tracker.refused_as_untimely(call.caller(), key, called.resource, result);
  });
}

struct InsideRuntime {
  InsideRuntime() { ++recorder::this_thread.runtime_hook_depth; }
  ~InsideRuntime() { --recorder::this_thread.runtime_hook_depth; }
  InsideRuntime(const InsideRuntime&) = delete;
  InsideRuntime& operator=(const InsideRuntime&) = delete;
};

// No watched call has more words of arguments. For one with fewer, the rest is its caller's stack, passed on unread.
template <class... Words>
int hook(Words... words, double tag) {
  const Diversion& diversion = *std::bit_cast<const Diversion*>(tag);
  const int status = (InsideRuntime(), reinterpret_cast<int (*)(Words...)>(diversion.original)(words...));
  if (status == 0 || recorder::this_thread.busy || recorder::this_thread.runtime_hook_depth != 0) return status;
  if (const model::Result result = interpret(status); is_untimely(result)) {
    record_untimely(*diversion.call, std::array{words...}[diversion.call->word], result);
  }
  return status;
}

template <size_t... kIndices>
void* hook_with(std::index_sequence<kIndices...> /*words*/) {
  int (*function)(decltype(kIndices)..., double) = &hook<decltype(kIndices)...>;
  return reinterpret_cast<void*>(function);
}

}  // namespace

std::span<RuntimeCall> runtime_calls() { return calls; }

RuntimeCall* find_runtime_call(std::string_view symbol) {
  if (!symbol.starts_with("cuda") && !symbol.starts_with("__cuda")) return nullptr;
  if (symbol.ends_with("_ptsz") || symbol.ends_with("_ptds")) symbol = symbol.substr(0, symbol.rfind('_'));
  auto* found = std::ranges::find_if(calls, [&](const RuntimeCall& call) { return call.name.text == symbol; });
  return found != std::end(calls) ? found : nullptr;
}

void* runtime_hook() { return hook_with(std::make_index_sequence<14>()); }

}  // namespace gpuleak::hooks
