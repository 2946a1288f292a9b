#include "tests/sim/driver/stream.h"

#include <atomic>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/memory.h"

namespace sim {
namespace {

// A thousand streams take 546 MiB of a real GPU, which no allocation explains.
constexpr std::size_t kHiddenBytes = 546 * kMiB / 1000;

constinit HandleTable<CUstream_st> streams;
constinit std::atomic<unsigned long long> last_stream_id{2};

bool is_built_in(CUstream handle) { return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD; }

CUresult create_with_priority(CUstream* out, unsigned flags, int priority) {
  SIM_TRY(require_context());
  return create_stream_in(current_context(), out, flags, priority);
}

CUresult create_stream(CUstream* out, unsigned flags) { return create_with_priority(out, flags, 0); }

void release_stream(CUstream stream) {
  if (stream->capture) abandon_capture(stream);
  refund(stream->context->device, kHiddenBytes);
  streams.destroy(stream);
}

CUresult destroy_stream(CUstream handle) {
  if (is_built_in(handle)) return CUDA_ERROR_INVALID_HANDLE;
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  release_stream(stream);
  return CUDA_SUCCESS;
}

CUresult resolve_uncaptured(CUstream handle, CUstream* out) {
  SIM_TRY(resolve_stream(handle, out));
  return (*out)->capture ? invalidate_capture(*out) : CUDA_SUCCESS;
}

CUresult synchronize_stream(CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_uncaptured(handle, &stream));
  SIM_TRY(wait_for_stream(stream));
  trim_pools();
  return CUDA_SUCCESS;
}

CUresult query_stream(CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_uncaptured(handle, &stream));
  const bool is_finished = unfinished_in_queue(*stream->queue).empty();
  SIM_TRY(learn_of_fault(owner_of(stream->context)));
  return is_finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

// A null context means the current one.
CUresult synchronize_given_context(CUcontext context) {
  SIM_TRY(context ? check_alive(context) : usable_context(&context));
  SIM_TRY(check_no_strict_capture());
  wait_for(unfinished_in_context(context));
  SIM_TRY(learn_of_fault(owner_of(context)));
  trim_pools();
  return CUDA_SUCCESS;
}

CUresult synchronize_context() { return synchronize_given_context(nullptr); }

template <auto Field>
CUresult get_stream_field(CUstream handle, std::remove_cvref_t<decltype(CUstream_st{}.*Field)>* out) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  return store(out, stream->*Field);
}

CUresult get_contexts(CUstream stream, CUcontext* out, void** green_context) {
  store_if_wanted(green_context, nullptr);
  return get_stream_field<&CUstream_st::context>(stream, out);
}

CUresult get_stream_device(CUstream handle, CUdevice* out) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  return store(out, stream->context->device);
}

CUresult accept_stream_hint(CUstream handle) {
  CUstream stream = nullptr;
  return resolve_stream(handle, &stream);
}

CUresult prefetch(CUdeviceptr /*address*/, std::size_t /*bytes*/, CUdevice /*target*/, CUstream stream) {
  return accept_stream_hint(stream);
}

CUresult prefetch_v2(CUdeviceptr /*address*/, std::size_t /*bytes*/, CUmemLocation /*target*/, unsigned /*flags*/,
                     CUstream stream) {
  return accept_stream_hint(stream);
}

}  // namespace

CUresult resolve_stream(CUstream handle, CUstream* out) {
  if (is_built_in(handle)) {
    CUcontext context = nullptr;
    SIM_TRY(usable_context(&context));
    return store(out, default_stream(context, handle == CU_STREAM_PER_THREAD));
  }
  if (!streams.is_live(handle)) crash_on_dead_handle();
  *out = handle;
  return handle->context->id != 0 ? known_fault(owner_of(handle->context)) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult create_stream_in(CUcontext context, CUstream* out, unsigned flags, int priority) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(charge(context->device, kHiddenBytes));
  const QueueKind kind = flags & CU_STREAM_NON_BLOCKING ? QueueKind::non_blocking : QueueKind::blocking;
  return store(out, streams.create({context, flags, priority, next_stream_id(), create_queue(context, kind)}));
}

unsigned long long next_stream_id() { return ++last_stream_id; }

CUresult wait_for_stream(CUstream stream) {
  // Another thread may destroy the stream meanwhile.
  CUcontext context = owner_of(stream->context);
  wait_for(unfinished_in_queue(*stream->queue));
  return learn_of_fault(context);
}

// Even work that does nothing orders the blocking streams and the legacy one.
void put_on(CUstream stream, std::monostate /*nothing*/) { mark_end(*stream->queue); }

void sweep_streams(CUcontext context) {
  streams.for_each([&](CUstream stream) {
    if (stream->context == context) release_stream(stream);
  });
}

SIM_EXPORT(cuStreamCreate, 2000, action, create_stream);
SIM_EXPORT(cuSimHiddenStreamCreate, 0, action, create_stream);
SIM_EXPORT(cuStreamCreateWithPriority, 5050, action, create_with_priority);
SIM_EXPORT(cuStreamDestroy, 2000, action, destroy_stream);
SIM_EXPORT(cuStreamDestroy_v2, 4000, action, destroy_stream);
SIM_EXPORT_PTSZ(cuStreamSynchronize, 2000, action, synchronize_stream);
SIM_EXPORT_PTSZ(cuStreamQuery, 2000, action, query_stream);
SIM_EXPORT_PTSZ(cuStreamGetFlags, 5050, query, get_stream_field<&CUstream_st::flags>);
SIM_EXPORT_PTSZ(cuStreamGetPriority, 5050, query, get_stream_field<&CUstream_st::priority>);
SIM_EXPORT_PTSZ(cuStreamGetId, 12000, query, get_stream_field<&CUstream_st::id>);
SIM_EXPORT_PTSZ(cuStreamGetCtx, 9020, query, get_stream_field<&CUstream_st::context>);
SIM_EXPORT_PTSZ(cuStreamGetCtx_v2, 12050, query, get_contexts);
SIM_EXPORT_PTSZ(cuStreamGetDevice, 12080, query, get_stream_device);
SIM_EXPORT_PTSZ(cuStreamSetAttribute, 11000, action, accept_stream_hint);
SIM_EXPORT_PTSZ(cuStreamUpdateCaptureDependencies, 11030, action, accept_stream_hint);
SIM_EXPORT_PTSZ(cuStreamUpdateCaptureDependencies_v2, 12030, action, accept_stream_hint);
SIM_EXPORT_PTSZ(cuStreamAttachMemAsync, 6000, action, accept_stream_hint);
SIM_EXPORT_PTSZ(cuMemPrefetchAsync, 8000, action, prefetch);
SIM_EXPORT_PTSZ(cuMemPrefetchAsync_v2, 12020, action, prefetch_v2);
SIM_EXPORT(cuCtxSynchronize, 2000, action, synchronize_context);
SIM_EXPORT(cuCtxSynchronize_v2, 13000, action, synchronize_given_context);

}  // namespace sim
