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

bool PrimaryRetains::release(int16_t device, uint64_t code, bool succeeded, const std::function<void(Key)>& end) {
  const std::lock_guard lock(mutex_);
  // The nearest code is the same library's, or the same class's; among equals, the latest.
  const auto distance = [code](const Retainer& r) { return std::max(r.code, code) - std::min(r.code, code); };
  auto nearest = retainers_.end();
  for (auto retainer = retainers_.begin(); retainer != retainers_.end(); ++retainer) {
    if (retainer->device != device) continue;
    if (nearest == retainers_.end() || distance(*retainer) <= distance(*nearest)) nearest = retainer;
  }
  if (nearest == retainers_.end()) return false;
  end(nearest->key());
  if (succeeded && --nearest->count == 0) {
    last_released_.insert_or_assign(device, nearest->key());
    retainers_.erase(nearest);
  }
  return true;
}

std::optional<Key> PrimaryRetains::last_released(int16_t device) {
  const std::lock_guard lock(mutex_);
  const auto last = last_released_.find(device);
  return last != last_released_.end() ? std::optional(last->second) : std::nullopt;
}

}  // namespace gpuleak::model
