#include "interpose/model/contexts.h"

#include <algorithm>

namespace gpuleak::model {

Context& Contexts::open(uint64_t identity, int16_t device, Context* primary) {
  const std::lock_guard lock(mutex_);
  if (const auto known = live_.find(identity); known != live_.end()) return *known->second;
  if (!all_.empty() && all_.front().device != device) on_several_gpus_ = true;
  const int16_t numbering = primary != nullptr ? primary->numbering : free_numbering(device);
  if (spare_.empty()) spare_.push_back(&all_.emplace_back());
  Context& context = *spare_.back();
  live_.emplace(identity, &context);
  spare_.pop_back();
  context.number = ++opened_;
  context.device = device;
  context.numbering = numbering;
  context.primary = primary;
  context.identity = identity;
  find_sole();
  return context;
}

// The GPU is in the low byte, and above it the lowest count that no live context has.
int16_t Contexts::free_numbering(int16_t device) const {
  constexpr int kStep = 256;
  int numbering = device;
  const auto has_it = [&](const auto& live) { return live.second->numbering == numbering; };
  while (numbering + kStep <= INT16_MAX && std::ranges::any_of(live_, has_it)) numbering += kStep;
  return static_cast<int16_t>(numbering);
}

Context* Contexts::find(uint64_t identity) {
  const std::lock_guard lock(mutex_);
  const auto known = live_.find(identity);
  return known == live_.end() ? nullptr : known->second;
}

Context* Contexts::find_by_number(uint32_t number) {
  const std::lock_guard lock(mutex_);
  for (const auto& [identity, context] : live_) {
    if (context->number == number) return context;
  }
  return nullptr;
}

bool Contexts::none_live() {
  const std::lock_guard lock(mutex_);
  return live_.empty();
}

void Contexts::find_sole() { sole_ = live_.size() == 1 ? live_.begin()->second : nullptr; }

Context* Contexts::close(uint64_t identity) {
  const std::lock_guard lock(mutex_);
  const auto entry = live_.extract(identity);
  if (entry.empty()) return nullptr;
  entry.mapped()->identity = 0;
  find_sole();
  return entry.mapped();
}

void Contexts::recycle(Context& context) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(&context);
}

}  // namespace gpuleak::model
