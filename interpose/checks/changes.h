// Changes of the model that the checks must hear of, each in its one order. `call` also offers tell() and ask().
#pragma once
#include "interpose/checks/all.h"
#include "interpose/model/primary_retains.h"

namespace gpuleak::checks {

[[gnu::always_inline]] inline void acquire(auto& call, const model::Acquisition& what) {
  call.tracker().acquire(call.caller(), what);
  call.tell(Acquired{what});
}

// A release, from before it is forwarded until it has returned.
struct Release {
  model::Claim claim;
  PendingFault pending;
  model::CountedFault in_flight;
  bool waits_for_work = false;

  // Whether end_release has nothing to do after a success.
  bool is_routine() const {
    return !All::kHears<Released> && !pending && claim.ipc_time == 0 && !in_flight && !waits_for_work;
  }
};

[[gnu::always_inline]] inline void begin_release(auto& call, Key key, Release& release) {
  // In place: a copy would stall on the fresh stores.
  new (&release.claim) model::Claim(call.tracker().claim(call.caller(), key));
  call.tell(Releasing{release.claim, release.pending});
}

// A release has waited for its resource's GPU, and perhaps for the others.
void finish_work(auto& call, const model::SiteKey& released) {
  model::Order& order = call.tracker().order();
  order.finish_device(released.device);
  if (order.any_busy()) order.excuse_all();
  call.tell(Waited{});
}

void end_release(auto& call, const Release& release, model::Family family, Result result) {
  if (release.pending) call.tell(Answered{release.pending, result});
  if (result.outcome == Outcome::success) {
    call.tracker().confirm(call.caller(), release.claim);
    if (release.in_flight) call.tracker().incidents().set_result(release.in_flight, result.code);
    if (release.waits_for_work) finish_work(call, release.claim.site->key);
    return call.tell(Released{release.claim});
  }
  call.tracker().incidents().withdraw(release.in_flight);
  if (!release.pending) call.ask(ReleaseFailed{release.claim, family, result});
  call.tracker().put_back(call.caller(), release.claim);
}

// Both halves, for a release that is seen only once it has returned.
void release(auto& call, Key key, model::Family family, Result result) {
  Release release;
  begin_release(call, key, release);
  end_release(call, release, family, result);
}

// `code` is the address of the calling code.
void release_primary(auto& call, model::PrimaryRetains& retains, int16_t device, uint64_t code, Result result) {
  call.caller();  // taking the stack may call the loader, so not under the retains' lock
  const auto end = [&](Key retain) { release(call, retain, {Resource::context}, result); };
  if (!retains.release(device, code, result.outcome == Outcome::success, end))
    call.ask(SurplusPrimaryRelease{device, retains.last_released(device), result});
}

// `dependants` die with it, though they are not its own.
void destroy_context(auto& call, uint64_t identity, std::span<const Key> dependants = {}) {
  std::map<uint32_t, uint64_t> contents;  // the bytes that died inside each library handle
  const auto swept = [&](model::Node& node) {
    if (node.slot->handle != 0 && adds_to_object(node.resource())) contents[node.slot->handle] += node.slot->bytes;
    call.tell(Swept{node});
  };
  for (const Key key : dependants) call.tracker().sweep(call.caller(), key, swept);
  call.tracker().destroy_context(call.caller(), identity, swept);
  if (!contents.empty()) call.tracker().add_to_handles(call.caller(), contents);
}

}  // namespace gpuleak::checks
