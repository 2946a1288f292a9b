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
    const model::Caller caller = call.caller();
    watch(call.tracker(), caller, copy);
  }

  void on(auto& call, const HostMemoryWritten& written) { note_write(call.tracker(), written); }

  [[gnu::always_inline]] void on(auto& call, const Waited& /*waited*/) {
    if (any()) finish(call.tracker(), [](const Watched& copy) { return copy.queue->is_excused(copy.moment); });
  }
  [[gnu::always_inline]] void on(auto& call, const Releasing& release) {
    const model::Block* block = release.claim.block;
    if (block != nullptr && any())
      finish(call.tracker(), [&](const Watched& copy) { return copy.part.block == block; });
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
    for (Watched& copy : watched_) copy.sample = sample_of(copy.part);
  }

 private:
  static constexpr size_t kMostWatched = 32;
  static constexpr size_t kMostWrites = 32;

  struct Watched {
    BlockPart part;
    std::optional<SourceSample> sample;
    const model::Queue* queue;
    model::Moment moment;
    ledger::Stream stream;
    ledger::Id stack;
    uint32_t thread;
    ledger::Id test_label;
  };
  using Choice = std::function<bool(const Watched&)>;

  static bool every(const Watched& /*copy*/) { return true; }
  static std::optional<SourceSample> sample_of(const BlockPart& part) {
    return SourceSample::take(part.start, part.end - part.start);
  }
  bool any() const { return any_.load(std::memory_order_relaxed); }

  [[gnu::noinline]] void watch(model::Tracker& tracker, const model::Caller& caller, const CopyingFromHost& copy) {
    const std::lock_guard lock(mutex_);
    if (may_be_filled_later(tracker.order(), copy)) return;
    const std::optional<SourceSample> sample = sample_of(copy.part);
    // A later copy of the same bytes in the same stream is in flight for longer, and takes the earlier one's place.
    std::erase_if(watched_, [&](const Watched& earlier) {
      if (!earlier.part.overlaps(copy.part)) return false;
      const bool is_same = earlier.part == copy.part;
      return count_if_changed(tracker, earlier, is_same ? sample : sample_of(earlier.part)) ||
             (is_same && earlier.queue == &copy.queue);
    });
    // The oldest are kept, since a ring of buffers refills those first.
    if (!sample || watched_.size() == kMostWatched || copy.queue.is_excused(copy.moment)) return;
    watched_.push_back({copy.part, sample, &copy.queue, copy.moment, copy.queue.facts().stream, caller.stack,
                        caller.thread.id, caller.thread.test_label});
    any_ = true;
  }

  // By earlier work of the GPU's, or by something unseen.
  bool may_be_filled_later(model::Order& order, const CopyingFromHost& copy) const {
    const auto is_unfinished = [&](model::Access write) { return !order.is_finished(write.moment); };
    const auto fills_it = [&](const HostMemoryWritten& write) {
      return write.part.overlaps(copy.part) && is_unfinished(write.access);
    };
    return order.is_blind(copy.queue) || std::ranges::any_of(writes_, fills_it) ||
           copy.part.block->find_access(is_unfinished);
  }

  // The block itself keeps those that may be anywhere in it, and those that do not fit here.
  [[gnu::noinline]] void note_write(model::Tracker& tracker, const HostMemoryWritten& written) {
    const BlockPart& part = written.part;
    if (any()) finish(tracker, [&](const Watched& copy) { return copy.part.overlaps(part); });
    if (part == BlockPart::all_of(*part.block)) return part.block->note(tracker.order(), written.access);
    const std::lock_guard lock(mutex_);
    std::erase_if(writes_, [&](const HostMemoryWritten& earlier) {
      const bool same_queue = model::queue_number(earlier.access.moment) == model::queue_number(written.access.moment);
      return (same_queue && earlier.part == part) ||
             (writes_.size() == kMostWrites && tracker.order().is_finished(earlier.access.moment));
    });
    if (writes_.size() == kMostWrites) return part.block->note(tracker.order(), written.access);
    writes_.push_back(written);
  }

  [[gnu::noinline]] void finish(model::Tracker& tracker, const Choice& chosen) {
    const std::lock_guard lock(mutex_);
    compare(tracker, chosen);
    std::erase_if(watched_, chosen);
    any_ = !watched_.empty();
  }

  // A copy that is counted is watched no longer.
  [[gnu::noinline]] void compare(model::Tracker& tracker, const Choice& chosen) {
    std::erase_if(watched_, [&](const Watched& copy) {
      return chosen(copy) && count_if_changed(tracker, copy, sample_of(copy.part));
    });
  }

  bool count_if_changed(model::Tracker& tracker, const Watched& copy, const std::optional<SourceSample>& now) const {
    if (!now || !copy.sample || now == copy.sample || callbacks_.may_have_written()) return false;
    model::Subject subject = copy.part.block->subject();
    subject.released = 0;
    subject.during = copy.test_label;
    subject.use = {.work = model::make_work(WorkKind::copy), .stream = copy.stream};
    tracker.incidents().add(Kind::changed_in_flight, subject, copy.stack, copy.thread, system::coarse_now(), 0);
    return true;
  }

  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::vector<Watched> watched_;
  std::vector<HostMemoryWritten> writes_;
  RunningCallbacks callbacks_;
};

}  // namespace gpuleak::checks
