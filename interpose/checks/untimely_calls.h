// A call fails because CUDA has shut down, or because this is a forked child.
#pragma once
#include "interpose/checks/events.h"

namespace gpuleak::checks {

class UntimelyCalls {
 public:
  bool on(auto& call, const ReleaseFailed& failure) {
    if (!failure.result.is_untimely()) return false;
    const model::Claim& claim = failure.claim;
    const model::Subject subject = claim.site != nullptr ? subject_of(claim.before, claim.site->key)
                                                         : model::Subject{failure.family.usual, claim.key.value};
    call.tracker().count_fault(call.caller(), kind_of(failure.result), subject, failure.result.code);
    return true;
  }

  bool on(auto& call, const SurplusPrimaryRelease& release) {
    return on(call, CallFailed{Resource::context, 0, release.result});
  }

  bool on(auto& call, const CallFailed& failure) {
    if (!failure.result.is_untimely()) return false;
    const Kind kind = kind_of(failure.result);
    const int32_t code = failure.result.code;
    if (!call.tracker().count_fault_of_live(call.caller(), kind, Key(failure.resource, failure.handle), code))
      call.tracker().count_fault(call.caller(), kind, {failure.resource, failure.handle}, code);
    return true;
  }

 private:
  static Kind kind_of(Result result) {
    return result.outcome == Outcome::shut_down ? Kind::call_after_shutdown : Kind::use_after_fork;
  }
};

}  // namespace gpuleak::checks
