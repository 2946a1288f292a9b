// Streams, and putting work on them.
#pragma once
#include <cuda.h>

#include <memory>
#include <utility>

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/operation.h"
#include "tests/sim/driver/work_queue.h"
#include "tests/sim/signature.h"

struct CUstream_st {
  CUcontext context = nullptr;
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  std::shared_ptr<sim::Queue> queue{};
  sim::Capture* capture = nullptr;
};

namespace sim {

// Turns the built-in handles into streams of the current context, and crashes on a dead one.
CUresult resolve_stream(CUstream handle, CUstream* out);
CUresult create_stream_in(CUcontext context, CUstream* out, unsigned flags, int priority);
unsigned long long next_stream_id();

// The legacy stream of a context, or the calling thread's own in it.
CUstream default_stream(CUcontext context, bool per_thread);

// Returns the fault, if a kernel of its context has caused one.
CUresult wait_for_stream(CUstream stream);

// For work that takes no time.
template <class Work>
void run_in_order(CUstream stream, Work&& work) {
  if (is_idle(*stream->queue)) {
    work();
  } else {
    enqueue(*stream->queue, std::forward<Work>(work));
  }
}

// Runs the work in stream order, or records it if the stream is capturing.
template <class Work>
CUresult submit(CUstream stream, CUgraphNodeType type, Work&& work) {
  if (stream->capture) return capture_operation(stream, {type, stream->context, std::forward<Work>(work)});
  put_on(stream, std::forward<Work>(work));
  return CUDA_SUCCESS;
}

}  // namespace sim
