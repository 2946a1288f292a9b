// What is ordered after what, among streams, events and the host. Safe to call from any thread.
//
// Each stream has a queue, whose work is numbered in epochs: a new one begins whenever something comes to depend on the
// work so far. Threads can tell one another anything unseen, so what one has waited for is finished for all.
#pragma once
#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "interpose/model/contexts.h"
#include "interpose/system/spin_lock.h"

namespace gpuleak::model {

// A queue's number above one of its epochs; 0 is none. A queue that serves another stream goes on counting, so a moment
// stays valid for ever.
using Moment = uint64_t;
constexpr uint64_t queue_number(Moment moment) { return moment >> 40; }

// The latest moment of each queue that something is ordered after, in rising order. Finished ones may be left out.
using Clock = std::vector<Moment>;

struct StreamFacts {
  ledger::Stream stream{};
  bool blocking = true;  // it and its context's legacy stream wait for one another
  uint32_t context = 0;
  int16_t device = -1;
  int16_t numbering = -1;
};

inline StreamFacts facts_in(const Context& context, ledger::Stream stream) {
  return {.stream = stream, .context = context.number, .device = context.device, .numbering = context.numbering};
}

class alignas(64) Queue {
 public:
  // Under which it was opened, or 0 once its stream is destroyed.
  uint64_t key() const { return key_.load(std::memory_order_relaxed); }
  const StreamFacts& facts() const { return facts_; }
  bool is_excused(Moment moment) const { return moment <= excused_.load(std::memory_order_relaxed); }

  void note_launch(Moment moment, ledger::Work work) {
    const uint8_t place = next_launch_.load(std::memory_order_relaxed);
    next_launch_.store((place + 1) % kRecentLaunches, std::memory_order_relaxed);
    launches_[place].store(work, std::memory_order_relaxed);
    latest_launch_.store(moment, std::memory_order_relaxed);
  }

 private:
  friend class Order;
  static constexpr size_t kRecentLaunches = 4;
  static constexpr size_t kIdle = SIZE_MAX;

  // A launch touches only these, which fill one cache line.
  std::atomic<uint64_t> key_{0};
  std::atomic<Moment> ready_{0};  // `now_`, or 0 if its next work must first wait for other queues or make it busy
  std::atomic<Moment> latest_launch_{0};
  std::array<std::atomic<ledger::Work>, kRecentLaunches> launches_{};
  std::atomic<uint8_t> next_launch_{0};

  StreamFacts facts_;
  Moment now_ = 0;
  Moment finished_ = 0;
  std::atomic<Moment> excused_{0};  // finished, or the program may know so by means that cannot be followed
  Moment blind_ = 0;                // its latest wait for something that cannot be followed
  bool was_captured_ = false;
  Clock after_;
  size_t place_ = kIdle;             // among the busy
  std::atomic<uint32_t> askers_{0};  // threads that are asking the driver about its stream
};

class Order {
 public:
  // `key` is not 0.
  Queue& open(uint64_t key, const StreamFacts& facts);
  // Null if it is not open.
  Queue* find(uint64_t key);
  // `facts` serve if it is not open.
  Queue& find_or_open(uint64_t key, const StreamFacts& facts);
  // Its work still runs. Call it before the stream is destroyed.
  void close(uint64_t key);
  void end_context(uint32_t context);

  // The moment of work that is submitted now. It seldom takes the lock.
  Moment submit(Queue& queue) {
    const Moment ready = queue.ready_.load(std::memory_order_relaxed);
    return ready != 0 ? ready : submit_after_others(queue);
  }
  // Adds all that comes before the next work of this queue.
  void mark(Queue& queue, Clock& clock);

  // True if the event is shared, so that this excused work.
  bool record(uint64_t event, Queue& queue);
  // These two return false, and do nothing, for an event that was never recorded.
  bool wait(Queue& queue, uint64_t event);
  bool finish_event(uint64_t event);
  Clock clock_of(uint64_t event);
  bool knows_event(uint64_t event);
  // From now on others can record it and wait for it, unseen.
  void share_event(uint64_t event);
  void forget_event(uint64_t event);

  // The host has waited for these.
  void finish(Queue& queue);
  void finish(const Clock& clock);
  // -1 is every GPU.
  void finish_device(int16_t device);

  // The queue waits for something that cannot be followed, and so may come after anything.
  void wait_unseen(Queue& queue);
  // It gives a signal that cannot be followed, so anything may come after its work so far.
  void signal_unseen(Queue& queue);
  // The host has waited for something that cannot be followed.
  void excuse_all();

  // Whether work at this moment comes before the next work of `queue`, or else before what the host does next.
  bool is_ordered(Moment moment, const Queue* queue);
  bool is_finished(Moment moment);
  bool is_blind(const Queue& queue) { return ever_blind_.load(std::memory_order_relaxed) && is_blind_now(queue); }
  // Whether all work so far was in one stream, and none was captured.
  bool in_one_stream() const { return !several_streams_.load(std::memory_order_relaxed); }
  bool any_busy() const { return any_busy_.load(std::memory_order_relaxed); }

  // Of the stream in which a capture begins.
  void mark_captured(uint64_t key);
  bool was_captured(Moment moment);

  ledger::Stream stream_at(Moment moment);
  // The answer of `ask`, during which the stream is not destroyed. False if it is already.
  bool ask_of_stream(Moment moment, const std::function<bool(uint64_t key, ledger::Stream)>& ask);
  // The last few of each queue whose latest is not finished, oldest first.
  std::vector<ledger::Use> recent_launches();
  // Queues and events that it keeps.
  size_t size();

 private:
  struct Event {
    Clock clock;
    bool shared = false;
  };

  Queue& queue_at(Moment moment) { return *queues_[queue_number(moment) - 1]; }
  [[gnu::noinline]] Moment submit_after_others(Queue& queue);
  Queue& add(uint64_t key, const StreamFacts& facts);
  void retire(Queue& queue);
  void prepare(Queue& queue);
  static Moment end_epoch(Queue& queue);
  void add_to(Clock& clock, Moment moment);
  void merge(Clock& clock, const Clock& more);
  void add_work_of(Clock& clock, Queue& queue);
  void excuse(Moment moment);
  void excuse_work_of(Queue& queue);
  void excuse_busy();
  void finish_clock(const Clock& clock);
  void finish_queue(Queue& queue);
  void make_blind(Queue& queue);
  [[gnu::noinline]] bool is_blind_now(const Queue& queue);
  bool waits_blindly(const Queue& queue);

  system::SpinLock lock_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::unordered_map<uint64_t, Queue*> open_;
  std::vector<Queue*> busy_;   // they may have unfinished work
  std::deque<Queue*> closed_;  // and still busy, oldest first
  std::vector<Queue*> spare_;
  uint64_t first_key_ = 0;  // of the first stream that had work
  Clock merged_;            // kept for its capacity
  std::unordered_map<uint64_t, Event> events_;
  alignas(64) std::atomic<bool> any_busy_{false};
  std::atomic<bool> any_events_{false};
  std::atomic<bool> ever_blind_{false};
  std::atomic<bool> several_streams_{false};
};

}  // namespace gpuleak::model
