#include "interpose/hooks/driver_hook.h"

namespace gpuleak::hooks {

CUresult follow_course(Row& row, const void* origin, Invocation& invocation) {
  return follow_course_inline(row, origin, invocation);
}

CUresult pass_on(const Row& row, Invocation& invocation) {
  if (recorder::this_thread.busy && row.effect != Effect::uses) recorder::note_reentry();
  return invocation.forward();
}

void conclude_unusual(DriverCall& call, Invocation& invocation, CUresult status) {
  if (status == CUDA_ERROR_NOT_READY && !call.has_pending_faults()) return;
  // A query that answers "not yet" has accepted its handle.
  Result result = interpret(status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : status);
  const bool runtime_will_count_it = recorder::this_thread.runtime_hook_depth != 0 && result.is_untimely();
  call.failure_is_ignored = runtime_will_count_it || (call.row.housekeeping && result.outcome == Outcome::after_fork);
  if (call.failure_is_ignored) result.outcome = Outcome::other;
  if (!call.recording() && (result.outcome == Outcome::success || result.outcome == Outcome::after_fork)) {
    start_recording();
    call.join_recorder();
    call.record([&] { invocation.before(call); });
  }
  call.record([&] {
    call.answer_pending_faults(result);
    if (result.outcome == Outcome::success) {
      invocation.succeeded(call);
      if (status == CUDA_SUCCESS) call.tell(checks::Used{invocation.used_handles()});
    } else {
      if (call.tracker().follows_order()) call.tell(checks::Refused{result});
      invocation.failed(call, result);
      if (call.row.effect != Effect::releases) call.tell_of_failure(invocation.used_handles(), result);
    }
  });
}

void conclude_brief_call(Row& row, const void* origin, Invocation& invocation, CUresult status) {
  DriverCall call(row, origin);
  conclude_unusual(call, invocation, status);
}

}  // namespace gpuleak::hooks
