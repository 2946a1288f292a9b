#include "interpose/model/block.h"

#include <algorithm>

#include "interpose/model/free_filter.h"

namespace gpuleak::model {

void Block::displace(Order& order, Latest& latest, Access access) {
  const std::lock_guard lock(lock_);
  std::vector<Access>& earlier = rare().earlier;
  std::erase_if(earlier, [&](const Access& old) {
    const bool as_sure = (old.work.doubt == Doubt::none) == (access.work.doubt == Doubt::none);
    return as_sure && queue_number(old.moment) == queue_number(access.moment);
  });
  // Asking takes the order's lock, so it waits until the list would grow.
  if (earlier.size() == earlier.capacity())
    std::erase_if(earlier, [&](const Access& old) { return order.is_finished(old.moment); });
  if (const Access old = latest.load(); old.moment != 0) earlier.push_back(old);
  has_earlier_.store(true, std::memory_order_relaxed);
  latest.store(access);
}

bool Block::has_access_beside(Moment moment) const {
  const auto is_beside = [&](const Latest& latest) {
    const Moment other = latest.moment.load(std::memory_order_relaxed);
    return other != 0 && queue_number(other) != queue_number(moment);
  };
  return has_earlier_.load(std::memory_order_relaxed) || std::ranges::any_of(latest_, is_beside);
}

std::optional<Access> Block::find_access(const std::function<bool(Access)>& test) {
  std::optional<Access> found;
  const auto consider = [&](Access access) {
    if (access.moment != 0 && (!found || access.work.doubt < found->work.doubt) && test(access)) found = access;
  };
  const std::lock_guard lock(lock_);
  for (const Latest& latest : latest_) consider(latest.load());
  if (rare_) std::ranges::for_each(rare_->earlier, consider);
  return found;
}

Subject Block::subject() {
  const std::lock_guard lock(lock_);
  return describe();
}

bool Block::was_swept() {
  const std::lock_guard lock(lock_);
  return swept_;
}

std::shared_ptr<Life> Block::life() {
  const std::lock_guard lock(lock_);
  if (!is_live()) return nullptr;
  std::shared_ptr<Life>& life = rare().life;
  if (!life) {
    life = std::make_shared<Life>();
    life->subject = describe();
    life->block = this;
    has_life_.store(true, std::memory_order_relaxed);
  }
  return life;
}

Subject Block::describe() const {
  return {resource(), start(), end() - start(), device(), acquired_, is_live() ? 0 : released_, label_};
}

Block::Rare& Block::rare() {
  if (!rare_) rare_ = std::make_unique<Rare>();
  return *rare_;
}

void Block::begin(const Subject& subject) {
  for (Latest& latest : latest_) latest.store({});
  for (std::atomic<bool>* flag : {&has_earlier_, &used_, &has_life_}) flag->store(false, std::memory_order_relaxed);
  cuts_.store(0, std::memory_order_relaxed);
  if (rare_) *rare_ = {};
  resource_.store(subject.resource, std::memory_order_relaxed);
  acquired_ = subject.acquired;
  label_ = subject.label;
  device_.store(subject.device, std::memory_order_relaxed);
  set_live(true);
}

void Block::begin_at(const Subject& subject) {
  start_.store(subject.address, std::memory_order_release);
  bytes_.store(subject.bytes, std::memory_order_release);
  begin(subject);
}

void Block::end_life(Id stack, bool swept) {
  released_ = stack;
  swept_ = swept;
  set_live(false);
  if (!rare_ || !rare_->life) return;
  Life& life = *rare_->life;
  life.released = stack;
  life.swept = swept;
  life.ended = true;
}

void Block::set_live(bool live) {
  if (live == is_live()) return;
  version_.store(version_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  long_dead_ = false;
  if (is_addressable_on_host(resource())) free_filter.count_pointer(start(), live ? 1 : -1);
  if (resource() == Resource::host_registration) free_filter.count_range(start(), end() - start(), live ? 1 : -1);
  if (rare_ && rare_->life) rare_->life->block = live ? this : nullptr;
}

}  // namespace gpuleak::model
