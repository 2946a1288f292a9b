#include "interpose/model/order.h"

#include <algorithm>

#include "interpose/system/clock.h"

namespace gpuleak::model {
namespace {

// A program may never be seen to wait for the streams that it destroys. Beyond this many, the oldest counts as done.
constexpr size_t kMostClosedQueues = 64;

bool wait_for_each_other(const StreamFacts& a, const StreamFacts& b) {
  const bool one_is_legacy = (a.stream.kind == StreamKind::legacy) != (b.stream.kind == StreamKind::legacy);
  return one_is_legacy && a.blocking && b.blocking && a.context == b.context;
}

auto place_in(auto& clock, Moment moment) {
  return std::ranges::lower_bound(clock, queue_number(moment), {}, queue_number);
}

}  // namespace

Queue& Order::open(uint64_t key, const StreamFacts& facts) {
  const std::lock_guard lock(lock_);
  if (const auto stale = open_.find(key); stale != open_.end()) retire(*stale->second);
  return add(key, facts);
}

Queue* Order::find(uint64_t key) {
  const std::lock_guard lock(lock_);
  const auto known = open_.find(key);
  return known != open_.end() ? known->second : nullptr;
}

Queue& Order::find_or_open(uint64_t key, const StreamFacts& facts) {
  const std::lock_guard lock(lock_);
  const auto known = open_.find(key);
  return known != open_.end() ? *known->second : add(key, facts);
}

Queue& Order::add(uint64_t key, const StreamFacts& facts) {
  if (spare_.empty()) {
    Queue& fresh = *queues_.emplace_back(std::make_unique<Queue>());
    fresh.excused_ = fresh.finished_ = queues_.size() << 40;
    fresh.now_ = fresh.finished_ + 1;
    spare_.push_back(&fresh);
  }
  Queue& queue = *spare_.back();
  open_.emplace(key, &queue);
  spare_.pop_back();
  queue.facts_ = facts;
  queue.was_captured_ = false;
  for (auto& launch : queue.launches_) launch.store({}, std::memory_order_relaxed);
  queue.key_.store(key, std::memory_order_relaxed);
  return queue;
}

void Order::close(uint64_t key) {
  Queue* queue = nullptr;
  {
    const std::lock_guard lock(lock_);
    const auto known = open_.find(key);
    if (known == open_.end()) return;
    retire(*(queue = known->second));
  }
  while (queue->askers_ != 0) system::pause_briefly();
}

void Order::end_context(uint32_t context) {
  const std::lock_guard lock(lock_);
  for (const std::unique_ptr<Queue>& queue : queues_) {
    if (queue->facts_.context != context) continue;
    finish_queue(*queue);
    if (queue->key() != 0) retire(*queue);
  }
}

void Order::retire(Queue& queue) {
  open_.erase(queue.key());
  queue.key_.store(0, std::memory_order_relaxed);
  if (queue.place_ == Queue::kIdle) return spare_.push_back(&queue);
  closed_.push_back(&queue);
  if (closed_.size() > kMostClosedQueues) finish_queue(*closed_.front());
}

Moment Order::submit_after_others(Queue& queue) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  return queue.now_;
}

// A blocking queue stays ready until the legacy one has work, and the reverse.
void Order::prepare(Queue& queue) {
  if (queue.ready_.load(std::memory_order_relaxed) != 0) return;
  if (queue.facts_.blocking) {
    for (Queue* other : busy_) {
      if (!wait_for_each_other(queue.facts_, other->facts_)) continue;
      const bool has_new_work = other->ready_.exchange(0, std::memory_order_relaxed) != 0;
      if (has_new_work || other->facts_.stream.kind == StreamKind::legacy) add_work_of(queue.after_, *other);
    }
  }
  if (queue.place_ == Queue::kIdle) {
    if (queue.key() == 0) return;  // another thread destroyed its stream under this call
    if (first_key_ == 0) first_key_ = queue.key();
    if (first_key_ != queue.key()) several_streams_.store(true, std::memory_order_relaxed);
    busy_.push_back(&queue);
    queue.place_ = busy_.size() - 1;
    any_busy_.store(true, std::memory_order_relaxed);
  }
  queue.ready_.store(queue.now_, std::memory_order_relaxed);
}

Moment Order::end_epoch(Queue& queue) {
  const Moment ended = queue.now_++;
  if (queue.ready_.load(std::memory_order_relaxed) != 0) queue.ready_.store(queue.now_, std::memory_order_relaxed);
  return ended;
}

void Order::add_to(Clock& clock, Moment moment) {
  if (moment <= queue_at(moment).finished_) return;
  const auto place = place_in(clock, moment);
  if (place == clock.end() || queue_number(*place) != queue_number(moment)) {
    clock.insert(place, moment);
  } else {
    *place = std::max(*place, moment);
  }
}

void Order::merge(Clock& clock, const Clock& more) {
  merged_.resize(clock.size() + more.size());
  std::ranges::merge(clock, more, merged_.begin());
  clock.clear();
  for (size_t i = 0; i < merged_.size(); ++i) {
    const Moment moment = merged_[i];
    const bool is_latest = i + 1 == merged_.size() || queue_number(merged_[i + 1]) != queue_number(moment);
    if (is_latest && moment > queue_at(moment).finished_) clock.push_back(moment);
  }
}

void Order::add_work_of(Clock& clock, Queue& queue) {
  if (clock.empty()) {
    clock = queue.after_;
  } else {
    merge(clock, queue.after_);
  }
  add_to(clock, end_epoch(queue));
}

void Order::mark(Queue& queue, Clock& clock) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  add_work_of(clock, queue);
}

bool Order::record(uint64_t event, Queue& queue) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  Event& recorded = events_[event];
  any_events_.store(true, std::memory_order_relaxed);
  recorded.clock.clear();
  add_work_of(recorded.clock, queue);
  if (recorded.shared) excuse_work_of(queue);
  return recorded.shared;
}

bool Order::wait(Queue& queue, uint64_t event) {
  const std::lock_guard lock(lock_);
  const auto known = events_.find(event);
  if (known == events_.end()) return false;
  prepare(queue);
  merge(queue.after_, known->second.clock);
  if (known->second.shared) make_blind(queue);
  return true;
}

bool Order::finish_event(uint64_t event) {
  const std::lock_guard lock(lock_);
  const auto known = events_.find(event);
  if (known == events_.end()) return false;
  finish_clock(known->second.clock);
  known->second.clock.clear();
  if (known->second.shared) excuse_busy();
  return true;
}

Clock Order::clock_of(uint64_t event) {
  const std::lock_guard lock(lock_);
  const auto known = events_.find(event);
  return known != events_.end() ? known->second.clock : Clock();
}

bool Order::knows_event(uint64_t event) {
  const std::lock_guard lock(lock_);
  return events_.contains(event);
}

void Order::share_event(uint64_t event) {
  const std::lock_guard lock(lock_);
  Event& shared = events_[event];
  any_events_.store(true, std::memory_order_relaxed);
  shared.shared = true;
  for (const Moment moment : shared.clock) excuse(moment);
}

void Order::forget_event(uint64_t event) {
  if (!any_events_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(lock_);
  events_.erase(event);
  if (events_.empty()) any_events_.store(false, std::memory_order_relaxed);
}

void Order::finish(Queue& queue) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  finish_queue(queue);
}

void Order::finish(const Clock& clock) {
  const std::lock_guard lock(lock_);
  finish_clock(clock);
}

void Order::finish_device(int16_t device) {
  const std::lock_guard lock(lock_);
  // From the end, since the last takes the place of one that is finished.
  for (size_t place = busy_.size(); place-- > 0;) {
    if (device < 0 || busy_[place]->facts_.device == device) finish_queue(*busy_[place]);
  }
}

void Order::finish_clock(const Clock& clock) {
  bool was_blind = false;
  for (const Moment moment : clock) {
    Queue& queue = queue_at(moment);
    if (moment <= queue.finished_) continue;
    was_blind |= queue.blind_ > queue.finished_;
    queue.finished_ = moment;
    excuse(moment);
  }
  if (was_blind) excuse_busy();
}

void Order::finish_queue(Queue& queue) {
  if (queue.place_ == Queue::kIdle) return;
  queue.ready_.store(0, std::memory_order_relaxed);
  add_to(queue.after_, end_epoch(queue));
  busy_.back()->place_ = queue.place_;
  busy_[std::exchange(queue.place_, Queue::kIdle)] = busy_.back();
  busy_.pop_back();
  if (busy_.empty()) any_busy_.store(false, std::memory_order_relaxed);
  finish_clock(queue.after_);
  queue.after_.clear();
  if (queue.key() != 0) return;
  std::erase(closed_, &queue);
  spare_.push_back(&queue);
}

void Order::wait_unseen(Queue& queue) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  make_blind(queue);
}

void Order::make_blind(Queue& queue) {
  queue.blind_ = queue.now_;
  ever_blind_.store(true, std::memory_order_relaxed);
}

void Order::signal_unseen(Queue& queue) {
  const std::lock_guard lock(lock_);
  prepare(queue);
  excuse_work_of(queue);
}

void Order::excuse_all() {
  const std::lock_guard lock(lock_);
  excuse_busy();
}

void Order::excuse(Moment moment) {
  Queue& queue = queue_at(moment);
  if (!queue.is_excused(moment)) queue.excused_.store(moment, std::memory_order_relaxed);
}

void Order::excuse_work_of(Queue& queue) {
  if (waits_blindly(queue)) return excuse_busy();
  for (const Moment moment : queue.after_) excuse(moment);
  excuse(end_epoch(queue));
}

void Order::excuse_busy() {
  for (Queue* queue : busy_) excuse(end_epoch(*queue));
}

bool Order::waits_blindly(const Queue& queue) {
  const auto is_behind_blind_wait = [&](Moment moment) {
    const Queue& earlier = queue_at(moment);
    return moment > earlier.finished_ && earlier.blind_ > earlier.finished_;
  };
  return is_behind_blind_wait(queue.now_) || std::ranges::any_of(queue.after_, is_behind_blind_wait);
}

bool Order::is_ordered(Moment moment, const Queue* queue) {
  const std::lock_guard lock(lock_);
  const Queue& own = queue_at(moment);
  if (own.is_excused(moment) || &own == queue) return true;
  if (queue == nullptr) return false;
  const auto place = place_in(queue->after_, moment);
  const bool waited = place != queue->after_.end() && queue_number(*place) == queue_number(moment) && *place >= moment;
  return waited || waits_blindly(*queue);
}

bool Order::is_finished(Moment moment) {
  const std::lock_guard lock(lock_);
  return moment <= queue_at(moment).finished_;
}

bool Order::is_blind_now(const Queue& queue) {
  const std::lock_guard lock(lock_);
  return waits_blindly(queue);
}

void Order::mark_captured(uint64_t key) {
  const std::lock_guard lock(lock_);
  several_streams_.store(true, std::memory_order_relaxed);
  if (const auto known = open_.find(key); known != open_.end()) known->second->was_captured_ = true;
}

bool Order::was_captured(Moment moment) {
  const std::lock_guard lock(lock_);
  return queue_at(moment).was_captured_;
}

ledger::Stream Order::stream_at(Moment moment) {
  const std::lock_guard lock(lock_);
  return queue_at(moment).facts_.stream;
}

bool Order::ask_of_stream(Moment moment, const std::function<bool(uint64_t, ledger::Stream)>& ask) {
  std::unique_lock lock(lock_);
  Queue& queue = queue_at(moment);
  const uint64_t key = queue.key();
  const ledger::Stream stream = queue.facts_.stream;
  if (key == 0) return false;
  ++queue.askers_;
  lock.unlock();
  const bool answer = ask(key, stream);
  --queue.askers_;
  return answer;
}

std::vector<ledger::Use> Order::recent_launches() {
  std::vector<ledger::Use> launches;
  const std::lock_guard lock(lock_);
  for (const Queue* queue : busy_) {
    if (queue->latest_launch_ <= queue->finished_) continue;
    for (size_t age = 0; age < Queue::kRecentLaunches; ++age) {
      const ledger::Work work = queue->launches_[(queue->next_launch_ + age) % Queue::kRecentLaunches];
      if (work.kind != WorkKind::none) launches.push_back({.work = work, .stream = queue->facts_.stream});
    }
  }
  return launches;
}

size_t Order::size() {
  const std::lock_guard lock(lock_);
  return queues_.size() + events_.size();
}

}  // namespace gpuleak::model
