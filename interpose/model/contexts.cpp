#include "interpose/model/contexts.h"

namespace gpuleak::model {

Context& Contexts::open(uint64_t identity, int16_t device) {
  const std::lock_guard lock(mutex_);
  if (const auto known = live_.find(identity); known != live_.end()) return *known->second;
  if (spare_.empty()) spare_.push_back(&all_.emplace_back());
  Context& context = *spare_.back();
  live_.emplace(identity, &context);
  spare_.pop_back();
  context.number = ++opened_;
  context.device = device;
  context.identity = identity;
  return context;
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

Context* Contexts::close(uint64_t identity) {
  const std::lock_guard lock(mutex_);
  const auto entry = live_.extract(identity);
  if (entry.empty()) return nullptr;
  entry.mapped()->identity = 0;
  return entry.mapped();
}

void Contexts::recycle(Context& context) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(&context);
}

}  // namespace gpuleak::model
