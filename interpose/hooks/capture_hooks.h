// The beginning and the end of stream captures.
#pragma once
#include "interpose/hooks/graph_hooks.h"

namespace gpuleak::hooks {

// The per-thread stream has one handle in all threads. The legacy stream cannot be captured, so null means it too.
inline uint64_t capturing_stream(DriverCall& call, CUstream stream) {
  return bits_of(stream) <= bits_of(CU_STREAM_PER_THREAD) ? bits_of(&call.state()) : bits_of(stream);
}

// The driver destroys the graph of a capture that fails, even if the graph is the caller's.
[[gnu::noinline]] inline void end_failed_capture(DriverCall& call, CUstream stream) {
  const Key graph(Resource::graph, call.recorder().captures.end(capturing_stream(call, stream)));
  if (graph.value == 0) return;
  forget_nodes(call, graph);
  call.tracker().release_if_live(call.caller(), graph);
}

// `borrowed` is the graph that existed before, or null.
inline void begin_capture(DriverCall& call, CUstream stream, CUgraph borrowed) {
  const uint64_t key = capturing_stream(call, stream);
  call.recorder().captures.begin(key, bits_of(borrowed));
  if (!call.tracker().follows_order()) return;
  call.tracker().order().mark_captured(key);
  call.tell(checks::CaptureBegan{key, bits_of(stream)});
}

struct BeginsCapture : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    CUstream stream = argument<CUstream, 0>(args);
    begin_capture(call, stream, nullptr);
    // An invalidated capture may have left nodes under this handle.
    if (CUgraph graph = graph_behind(call, stream)) forget_nodes(call, key_of(graph));
  }
};

struct BeginsCaptureToGraph : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    begin_capture(call, argument<CUstream, 0>(args), argument<CUgraph, 1>(args));
  }
};

struct EndsCapture : DriverHook {
  static constexpr Resource kResource = Resource::graph;

  void before(DriverCall& call, const auto& args) {
    call.tell(checks::CaptureEnding{capturing_stream(call, argument<CUstream, 0>(args))});
  }
  void succeeded(DriverCall& call, const auto& args) {
    CUstream stream = argument<CUstream, 0>(args);
    const CUgraph* graph = argument<CUgraph*, 1>(args);
    const bool borrowed = call.recorder().captures.end(capturing_stream(call, stream)) != 0;
    if (graph == nullptr || *graph == nullptr) return;
    if (!borrowed) call.acquire({.resource = kResource, .address = bits_of(*graph)});
    add_copy_context(call, key_of(*graph), context_of_stream(stream));
  }
  // After any other failure the capture goes on, or there was none.
  void failed(DriverCall& call, const auto& args, Result result) {
    const bool ended = result.code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                       result.code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED ||
                       result.code == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (ended) end_failed_capture(call, argument<CUstream, 0>(args));
  }
};

// A capture that began in the stream fails with it.
struct DestroysStream : Releases<Resource::stream> {
  void before(DriverCall& call, const auto& args) {
    Releases::before(call, args);
    if (!call.recorder().captures.any() || release.claim.site == nullptr) [[likely]]
      return;
    call.tell(checks::CaptureEnding{release.claim.key.value});
    end_failed_capture(call, argument<CUstream, 0>(args));
  }
};

}  // namespace gpuleak::hooks
