// The host changes the source of an asynchronous copy before it has waited for that copy. A few of the source's bytes
// are kept when the copy is queued, and compared until it is known to be finished.
#pragma once
#include <algorithm>

#include "interpose/checks/order_events.h"
#include "interpose/checks/running_callbacks.h"
#include "interpose/checks/source_sample.h"

namespace gpuleak::checks {

class ChangedInFlight {
 public:
  void on(auto& call, const CopyingFromHost& copy) {
    model::Order& order = call.tracker().order();
    // Earlier work of the GPU, or of something unseen, may be what fills it.
    if (order.is_blind(copy.queue) ||
        copy.block.find_access([&](model::Access write) { return !order.is_finished(write.moment); }))
      return;
    const model::Caller caller = call.caller();
    Watched watched{.sample = {copy.address, copy.bytes, copy.block.resource() == Resource::host_registration},
                    .block = &copy.block,
                    .queue = &copy.queue,
                    .moment = copy.moment,
                    .stream = copy.queue.facts().stream,
                    .stack = caller.stack,
                    .thread = caller.thread.id,
                    .test_label = caller.thread.test_label};
    const std::lock_guard lock(mutex_);
    compare(call.tracker(), [&](const Watched& earlier) { return earlier.sample.overlaps(watched.sample); });
    if (copy.queue.is_excused(copy.moment) || !watched.sample.take()) return;
    // A later copy of the same bytes in the same stream is in flight for longer.
    std::erase_if(watched_, [&](const Watched& earlier) {
      return earlier.queue == watched.queue && earlier.sample.has_range_of(watched.sample);
    });
    if (watched_.size() == kMostWatched) watched_.pop_front();
    watched_.push_back(watched);
    any_ = true;
  }

  [[gnu::always_inline]] void on(auto& call, const Waited& /*waited*/) {
    if (any()) finish(call.tracker(), [](const Watched& copy) { return copy.queue->is_excused(copy.moment); });
  }
  [[gnu::always_inline]] void on(auto& call, const HostMemoryWritten& written) {
    if (any()) finish(call.tracker(), [&](const Watched& copy) { return copy.block == &written.block; });
  }
  [[gnu::always_inline]] void on(auto& call, const Releasing& release) {
    if (release.claim.block != nullptr && any()) on(call, HostMemoryWritten{*release.claim.block});
  }
  void on(auto& call, const ContextEnding& /*ending*/) { finish(call.tracker(), every); }

  // What a callback leaves is the new state, so a change must be seen before it ends.
  [[gnu::always_inline]] void on(auto& call, const Waiting& /*waiting*/) {
    if (!any()) return;
    const std::lock_guard lock(mutex_);
    if (callbacks_.any()) compare(call.tracker(), every);
  }
  void on(auto& call, const CallbackStarting& callback) {
    const std::lock_guard lock(mutex_);
    compare(call.tracker(), every);
    callbacks_.add_this_thread(callback.has_data);
  }
  void on(auto& /*call*/, const CallbackEnded& /*callback*/) {
    const std::lock_guard lock(mutex_);
    callbacks_.remove_this_thread();
    std::erase_if(watched_, [](Watched& copy) { return !copy.sample.take(); });
  }

 private:
  static constexpr size_t kMostWatched = 32;

  struct Watched {
    SourceSample sample;
    model::Block* block;
    const model::Queue* queue;
    model::Moment moment;
    ledger::Stream stream;
    ledger::Id stack;
    uint32_t thread;
    ledger::Id test_label;
  };
  using Choice = std::function<bool(const Watched&)>;

  static bool every(const Watched& /*copy*/) { return true; }
  bool any() const { return any_.load(std::memory_order_relaxed); }

  [[gnu::noinline]] void finish(model::Tracker& tracker, const Choice& chosen) {
    const std::lock_guard lock(mutex_);
    compare(tracker, chosen);
    std::erase_if(watched_, chosen);
    any_ = !watched_.empty();
  }

  // A copy that is counted is watched no longer.
  [[gnu::noinline]] void compare(model::Tracker& tracker, const Choice& chosen) {
    std::erase_if(watched_, [&](const Watched& copy) {
      if (!chosen(copy) || !copy.sample.has_changed() || callbacks_.may_have_written()) return false;
      model::Subject subject = copy.block->subject();
      subject.released = 0;
      subject.during = copy.test_label;
      subject.use = {.work = model::make_work(WorkKind::copy), .stream = copy.stream};
      tracker.incidents().add(Kind::changed_in_flight, subject, copy.stack, copy.thread, system::coarse_now(), 0);
      return true;
    });
  }

  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::deque<Watched> watched_;
  RunningCallbacks callbacks_;
};

}  // namespace gpuleak::checks
