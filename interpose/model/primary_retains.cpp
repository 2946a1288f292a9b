#include "interpose/model/primary_retains.h"

#include <algorithm>

namespace gpuleak::model {

void PrimaryRetains::retain(Tracker& tracker, const Caller& caller, int16_t device, uint64_t code) {
  const std::lock_guard lock(mutex_);
  auto retainer = std::ranges::find_if(
      retainers_, [&](const Retainer& r) { return r.device == device && r.stack == caller.stack; });
  if (retainer == retainers_.end()) retainer = retainers_.insert(retainer, {device, caller.stack, code, 0});
  ++retainer->count;
  tracker.acquire(caller,
                  {.resource = Resource::context, .address = retainer->key().value, .device = device, .counted = true});
}

void PrimaryRetains::release(Tracker& tracker, const Caller& caller, int16_t device, uint64_t code, Result result) {
  const std::lock_guard lock(mutex_);
  // The nearest code is the same library's, or the same class's; among equals, the latest.
  const auto distance = [code](const Retainer& r) { return std::max(r.code, code) - std::min(r.code, code); };
  auto nearest = retainers_.end();
  for (auto retainer = retainers_.begin(); retainer != retainers_.end(); ++retainer) {
    if (retainer->device != device) continue;
    if (nearest == retainers_.end() || distance(*retainer) <= distance(*nearest)) nearest = retainer;
  }
  if (nearest == retainers_.end()) {
    if (result.outcome == Outcome::no_context) {
      const auto last = last_released_.find(device);
      const Claim claim = last != last_released_.end() ? tracker.claim(caller, last->second) : Claim{};
      if (claim.suspicion) return tracker.resolve(caller, claim.suspicion, result);
      tracker.charge(caller, Kind::invalid_release, {.resource = Resource::context, .device = device}, result.code);
    } else if (result.outcome == Outcome::shut_down) {
      tracker.refused_as_untimely(caller, Key(Resource::context, 0), Resource::context, result);
    }
    return;
  }
  tracker.settle(caller, tracker.claim(caller, nearest->key()), {Resource::context}, result);
  if (result.outcome != Outcome::success || --nearest->count != 0) return;
  last_released_.insert_or_assign(device, nearest->key());
  retainers_.erase(nearest);
}

}  // namespace gpuleak::model
