#include "tests/sim/driver/event.h"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

constinit HandleTable<CUevent_st> events;
constinit std::atomic<std::uint64_t> last_serial{0};

CUresult destroy_event(CUevent event) {
  SIM_TRY(check_event(event));
  events.destroy(event);
  return CUDA_SUCCESS;
}

Recording latest_record(CUevent event) {
  const std::lock_guard lock(event->lock);
  return event->latest;
}

void set_record(CUevent event, Recording recording) {
  if (!(event->flags & CU_EVENT_DISABLE_TIMING)) recording.made_at = std::chrono::steady_clock::now();
  const std::lock_guard lock(event->lock);
  event->latest = std::move(recording);
}

CUresult record_with_flags(CUevent event, CUstream handle, unsigned flags) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  SIM_TRY(check_event(event));
  if (!stream->capture || (flags & CU_EVENT_RECORD_EXTERNAL)) {
    return submit(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD, EventRecord{event});
  }
  set_record(event, {.capture_id = capture_id(stream)});
  return CUDA_SUCCESS;
}

CUresult record_event(CUevent event, CUstream stream) { return record_with_flags(event, stream, 0); }

CUresult wait_for_event(CUstream handle, CUevent event, unsigned flags) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  SIM_TRY(check_event(event));
  if (!(flags & CU_EVENT_WAIT_EXTERNAL)) {
    if (const std::uint64_t capture = latest_record(event).capture_id) join_capture(stream, capture);
    if (stream->capture) return CUDA_SUCCESS;
  }
  return submit(stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT, EventWait{event});
}

CUresult record_in_context(CUcontext context, CUevent event) {
  SIM_TRY(check_event(event));
  SIM_TRY(check_alive(context));
  std::vector<Mark> work = unfinished_in_context(context);
  Recording recording;
  if (!work.empty())
    recording.mark = enqueue(*create_queue(context, QueueKind::non_blocking), nullptr, std::move(work));
  set_record(event, std::move(recording));
  return CUDA_SUCCESS;
}

CUresult wait_in_context(CUcontext context, CUevent event) {
  SIM_TRY(check_event(event));
  SIM_TRY(check_alive(context));
  wait_in_queue(*create_queue(context, QueueKind::barrier), latest_record(event).mark);
  return CUDA_SUCCESS;
}

CUresult query_event(CUevent event) {
  SIM_TRY(check_event(event));
  const Mark mark = latest_record(event).mark;
  const bool is_complete = !mark || time_reached(mark);
  SIM_TRY(learn_of_fault(event->context));
  return is_complete ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult synchronize_event(CUevent event) {
  SIM_TRY(check_event(event));
  // Another thread may destroy the event meanwhile.
  CUcontext context = event->context;
  if (const Mark mark = latest_record(event).mark) wait_for({mark});
  SIM_TRY(learn_of_fault(context));
  trim_pools();
  return CUDA_SUCCESS;
}

std::optional<Time> completion_of(const Recording& recording) {
  return recording.mark ? time_reached(recording.mark) : recording.made_at;
}

CUresult elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  SIM_TRY(check_event(start));
  SIM_TRY(check_event(end));
  const Recording first = latest_record(start);
  const Recording last = latest_record(end);
  if (!first.made_at || !last.made_at) return CUDA_ERROR_INVALID_HANDLE;
  const std::optional<Time> from = completion_of(first);
  const std::optional<Time> to = completion_of(last);
  if (!from || !to) return CUDA_ERROR_NOT_READY;
  return store(milliseconds, std::chrono::duration<float, std::milli>(*to - *from).count());
}

}  // namespace

CUresult create_event(CUevent* out, unsigned flags) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  const bool is_interprocess = (flags & CU_EVENT_INTERPROCESS) != 0;
  if (!out || (is_interprocess && !(flags & CU_EVENT_DISABLE_TIMING))) return CUDA_ERROR_INVALID_VALUE;
  return store(out, events.create({context, flags, is_interprocess ? ++last_serial : 0}));
}

CUresult check_event(CUevent event) {
  if (!event) return CUDA_ERROR_INVALID_HANDLE;
  if (!events.is_live(event)) crash_on_dead_handle();
  return known_fault(event->context);
}

// A graph may have outlived the event.
void put_on(CUstream stream, EventRecord record) {
  if (events.is_live(record.event)) set_record(record.event, {mark_end(*stream->queue)});
}

void put_on(CUstream stream, EventWait wait) {
  if (events.is_live(wait.event)) wait_in_queue(*stream->queue, latest_record(wait.event).mark);
}

void sweep_events(CUcontext context) { events.destroy_all_in(context); }

SIM_EXPORT(cuEventCreate, 2000, action, create_event);
SIM_EXPORT(cuSimHiddenEventCreate, 0, action, create_event);
SIM_EXPORT(cuEventDestroy, 2000, action, destroy_event);
SIM_EXPORT(cuEventDestroy_v2, 4000, action, destroy_event);
SIM_EXPORT_PTSZ(cuEventRecord, 2000, action, record_event);
SIM_EXPORT_PTSZ(cuEventRecordWithFlags, 11010, action, record_with_flags);
SIM_EXPORT_PTSZ(cuStreamWaitEvent, 3020, action, wait_for_event);
SIM_EXPORT(cuCtxRecordEvent, 12050, action, record_in_context);
SIM_EXPORT(cuCtxWaitEvent, 12050, action, wait_in_context);
SIM_EXPORT(cuGreenCtxRecordEvent, 12040, action, record_in_context);
SIM_EXPORT(cuGreenCtxWaitEvent, 12040, action, wait_in_context);
SIM_EXPORT(cuEventQuery, 2000, action, query_event);
SIM_EXPORT(cuEventSynchronize, 2000, action, synchronize_event);
SIM_EXPORT(cuEventElapsedTime, 2000, action, elapsed_time);
SIM_EXPORT(cuEventElapsedTime_v2, 12080, action, elapsed_time);

}  // namespace sim
