#include "tests/sim/driver/capture.h"

#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/stream.h"

namespace sim {

struct Capture {
  std::uint64_t id;
  CUgraph graph;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  std::vector<CUstream> streams;  // The first began it; the others joined by waiting for an event.
  bool is_invalid = false;
};

namespace {

constinit std::mutex capture_mutex;
constinit std::uint64_t last_capture_id = 0;
constinit std::atomic<unsigned> open_captures{0};
constinit thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
auto& captures = *new std::map<std::uint64_t, Capture>;

bool forbids_unsafe_calls(const Capture& capture) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  return capture.thread == std::this_thread::get_id() ||
         (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

// A null graph asks for a new one.
CUresult begin_into(CUstream handle, CUgraph graph, CUstreamCaptureMode mode) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (!handle || handle == CU_STREAM_LEGACY) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
  const std::lock_guard lock(capture_mutex);
  const std::uint64_t id = ++last_capture_id;
  stream->capture = &captures[id];
  *stream->capture = {id, graph ? graph : create_graph(), mode, std::this_thread::get_id(), {stream}};
  ++open_captures;
  return CUDA_SUCCESS;
}

CUresult begin(CUstream stream, CUstreamCaptureMode mode) { return begin_into(stream, nullptr, mode); }

CUresult begin_v1(CUstream stream) { return begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

CUresult begin_to_graph(CUstream stream, CUgraph graph, const CUgraphNode* /*after*/, const void* /*edges*/,
                        std::size_t /*count*/, CUstreamCaptureMode mode) {
  SIM_TRY(check_graph(graph));
  return begin_into(stream, graph, mode);
}

// Returns the graph, or null if the capture was spoilt, which destroys even a graph of the caller's.
CUgraph finish_capture(const Capture& capture) {
  for (CUstream stream : capture.streams) stream->capture = nullptr;
  if (capture.is_invalid) destroy_graph(capture.graph);
  CUgraph graph = capture.is_invalid ? nullptr : capture.graph;
  captures.erase(captures.find(capture.id));
  --open_captures;
  return graph;
}

CUresult end(CUstream handle, CUgraph* out) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  const std::lock_guard lock(capture_mutex);
  Capture* capture = stream->capture;
  if (!capture) return CUDA_ERROR_ILLEGAL_STATE;
  if (capture->streams.front() != stream) return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
  if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != std::this_thread::get_id()) {
    capture->is_invalid = true;
    finish_capture(*capture);
    return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  }
  CUgraph graph = finish_capture(*capture);
  store_if_wanted(out, graph);
  return graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult get_info_v2(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                     const CUgraphNode** dependencies, std::size_t* count) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  const Capture* capture = stream->capture;
  if (!capture) return store(status, CU_STREAM_CAPTURE_STATUS_NONE);
  store_if_wanted(id, capture->id);
  store_if_wanted(graph, capture->graph);
  store_if_wanted(dependencies, nullptr);
  store_if_wanted(count, std::size_t{0});
  return store(status, capture->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult get_info_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                     const CUgraphNode** dependencies, const void** edges, std::size_t* count) {
  store_if_wanted(edges, nullptr);
  return get_info_v2(stream, status, id, graph, dependencies, count);
}

CUresult get_info_v1(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return get_info_v2(stream, status, id, nullptr, nullptr, nullptr);
}

CUresult is_capturing(CUstream stream, CUstreamCaptureStatus* status) { return get_info_v1(stream, status, nullptr); }

CUresult exchange_mode(CUstreamCaptureMode* mode) {
  return mode ? store(mode, std::exchange(thread_mode, *mode)) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult check_no_strict_capture() {
  if (open_captures.load(std::memory_order_relaxed) == 0) return CUDA_SUCCESS;
  const std::lock_guard lock(capture_mutex);
  CUresult status = CUDA_SUCCESS;
  for (auto& [id, capture] : captures) {
    if (!forbids_unsafe_calls(capture)) continue;
    capture.is_invalid = true;
    status = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  return status;
}

CUresult capture_operation(CUstream stream, Operation operation) {
  const std::lock_guard lock(capture_mutex);
  if (stream->capture->is_invalid) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  CUgraphNode node = nullptr;
  return add_node(&node, stream->capture->graph, std::move(operation));
}

CUresult invalidate_capture(CUstream stream) {
  const std::lock_guard lock(capture_mutex);
  stream->capture->is_invalid = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

void abandon_capture(CUstream stream) {
  const std::lock_guard lock(capture_mutex);
  Capture& capture = *stream->capture;
  if (capture.streams.front() == stream) {
    capture.is_invalid = true;
    finish_capture(capture);
  } else {
    std::erase(capture.streams, stream);
  }
}

std::uint64_t capture_id(CUstream stream) { return stream->capture ? stream->capture->id : 0; }

void join_capture(CUstream stream, std::uint64_t id) {
  const std::lock_guard lock(capture_mutex);
  const auto found = captures.find(id);
  if (found == captures.end() || stream->capture) return;
  stream->capture = &found->second;
  found->second.streams.push_back(stream);
}

SIM_EXPORT_PTSZ(cuStreamBeginCapture, 10000, action, begin_v1);
SIM_EXPORT_PTSZ(cuStreamBeginCapture_v2, 10010, action, begin);
SIM_EXPORT_PTSZ(cuStreamBeginCaptureToGraph, 12030, action, begin_to_graph);
SIM_EXPORT_PTSZ(cuStreamEndCapture, 10000, action, end);
SIM_EXPORT_PTSZ(cuStreamIsCapturing, 10000, query, is_capturing);
SIM_EXPORT_PTSZ(cuStreamGetCaptureInfo, 10010, query, get_info_v1);
SIM_EXPORT_PTSZ(cuStreamGetCaptureInfo_v2, 11030, query, get_info_v2);
SIM_EXPORT_PTSZ(cuStreamGetCaptureInfo_v3, 12030, query, get_info_v3);
SIM_EXPORT(cuThreadExchangeStreamCaptureMode, 10010, query, exchange_mode);

}  // namespace sim
