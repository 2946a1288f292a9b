// One hooked call of the driver, with what hooks do in common.
#pragma once
#include "interpose/checks/changes.h"
#include "interpose/hooks/arguments.h"
#include "interpose/hooks/driver.h"
#include "interpose/hooks/results.h"
#include "interpose/hooks/row.h"

namespace gpuleak::hooks {

using model::Key;
using model::Outcome;
using model::Result;

class DriverCall : public recorder::Call {
 public:
  DriverCall(Row& hooked, const void* called_from) : Call(hooked.name), row(hooked), origin(called_from) {}

  // Before forwarding, since the driver may crash on a dead handle.
  void begin_use(const checks::UsedHandles& handles);
  bool has_pending_faults() const { return !pending_.empty(); }
  void answer_pending_faults(Result result);
  // For any call but a release.
  void tell_of_failure(const checks::UsedHandles& handles, Result result);

  // In place: a copy would stall on the fresh stores.
  void acquire(model::Acquisition&& what);
  void begin_release(Key key, checks::Release& release);
  void end_release(const checks::Release& release, model::Family family, Result result);
  void ran_out_of_memory(Resource resource, uint64_t request, int16_t device);
  int16_t current_device();
  // -1 where the current context's GPU will do: for a built-in or unknown stream, or while only one GPU is in use.
  int16_t device_of_stream(uint64_t stream) {
    return tracker().contexts().on_several_gpus() ? tracker().device_of({Resource::stream, stream}) : int16_t{-1};
  }
  // For work or memory on a GPU that may have no context.
  void use_device(int16_t device);

  Row& row;
  const void* const origin;
  std::optional<CUstream> release_stream;  // of a release in a stream
  bool failure_is_ignored = false;         // it is counted elsewhere, or is nobody's fault

 private:
  const model::Context* current_or_latest_context();
  void order_release(checks::Release& release);
  void decide_certainty(checks::PendingFault& fault);
  // True if that attempt was certain to be a fault.
  bool withdraw_first_attempt(uint64_t argument, bool is_live);

  std::vector<checks::PendingFault> pending_;
};

}  // namespace gpuleak::hooks
