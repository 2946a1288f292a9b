// The model of order, held to a reference that keeps every operation with all that came before it.
#include <bitset>
#include <catch2/catch.hpp>
#include <map>
#include <optional>
#include <random>

#include "interpose/model/order.h"

namespace gpuleak::test {
namespace {

using model::Moment;
using model::Order;
using model::Queue;
using model::StreamFacts;

constexpr size_t kSteps = 300;
using Operations = std::bitset<kSteps>;

StreamFacts stream_on(int16_t gpu, StreamKind kind, bool blocking) {
  return {.stream = {.kind = kind}, .blocking = blocking, .context = static_cast<uint32_t>(gpu + 1), .device = gpu};
}

// One random program on two GPUs, given to both.
class Program {
 public:
  Program(unsigned seed, bool with_unseen_order) : random_(seed), with_unseen_order_(with_unseen_order) {
    for (const int16_t gpu : {0, 1}) {
      open(stream_on(gpu, StreamKind::legacy, true));
      open(stream_on(gpu, StreamKind::per_thread, true));
    }
  }

  void run() {
    for (step_ = 0; step_ < kSteps; ++step_) take_step();
  }

  size_t ordered = 0;
  size_t unordered = 0;

 private:
  struct Stream {
    Queue* queue;
    StreamFacts facts;
    Operations so_far;
    bool destroyed = false;
  };

  size_t pick(size_t choices) { return random_() % choices; }
  void open(const StreamFacts& facts) { streams_.push_back({&order_.open(streams_.size() + 1, facts), facts, {}}); }

  Stream& any_stream() {
    while (true) {
      if (Stream& stream = streams_[pick(streams_.size())]; !stream.destroyed) return stream;
    }
  }

  // Adds this step's operation to a stream, and gives it with all that comes before it.
  Operations submit(Stream& stream) {
    for (const Stream& other : streams_) {
      const bool either_is_legacy =
          stream.facts.stream.kind == StreamKind::legacy || other.facts.stream.kind == StreamKind::legacy;
      if (either_is_legacy && stream.facts.blocking && other.facts.blocking &&
          stream.facts.device == other.facts.device)
        stream.so_far |= other.so_far;
    }
    return stream.so_far.set(step_);
  }

  void take_step() {
    Stream& stream = any_stream();
    const uint64_t event = pick(4) + 1;
    const size_t choice = pick(100);
    if (choice < 30) {
      submit(stream);
      work_.emplace_back(step_, order_.submit(*stream.queue));
    } else if (choice < 42) {
      events_[event] = submit(stream);
      order_.record(event, *stream.queue);
    } else if (choice < 54) {
      REQUIRE(order_.wait(*stream.queue, event) == events_.contains(event));
      if (events_.contains(event)) stream.so_far = submit(stream) | events_[event];
    } else if (choice < 64) {
      wait_on_host(stream, event);
    } else if (choice < 72) {
      create_or_destroy(stream, event);
    } else if (choice < 76 && with_unseen_order_) {
      order_unseen(stream);
    } else {
      compare(pick(4) != 0 ? &stream : nullptr);
    }
  }

  void wait_on_host(Stream& stream, uint64_t event) {
    const size_t choice = pick(10);
    if (choice < 2) {
      finished_ |= submit(stream);
      order_.finish(*stream.queue);
    } else if (choice < 4) {
      if (order_.finish_event(event)) finished_ |= events_[event];
    } else if (choice < 5) {
      for (const Stream& other : streams_) {
        if (other.facts.device == stream.facts.device) finished_ |= other.so_far;
      }
      order_.finish_device(stream.facts.device);
    } else if (choice < 8 || callbacks_.empty()) {
      order_.mark(*stream.queue, callbacks_.emplace_back(submit(stream), model::Clock()).second);
    } else {
      const auto& [before, clock] = callbacks_[pick(callbacks_.size())];
      finished_ |= before;
      order_.finish(clock);
    }
  }

  void create_or_destroy(Stream& stream, uint64_t event) {
    if (pick(4) == 0) {
      events_.erase(event);
      order_.forget_event(event);
    } else if (stream.facts.stream.kind == StreamKind::created) {
      stream.destroyed = true;
      order_.close(stream.queue->key());
    } else {
      open(stream_on(static_cast<int16_t>(pick(2)), StreamKind::created, pick(2) == 0));
    }
  }

  // Only the reference is told what such an operation orders.
  void order_unseen(Stream& stream) {
    if (pick(2) == 0) {
      stream.so_far = submit(stream) | any_stream().so_far;
      order_.wait_unseen(*stream.queue);
    } else {
      finished_ |= submit(stream);
      order_.signal_unseen(*stream.queue);
    }
  }

  // As for a release in this stream, or else by the host.
  void compare(Stream* stream) {
    Operations before = finished_;
    if (stream != nullptr) {
      before |= submit(*stream);
      order_.submit(*stream->queue);
    }
    for (const auto& [step, moment] : work_) {
      const bool is_ordered = order_.is_ordered(moment, stream != nullptr ? stream->queue : nullptr);
      ++(is_ordered ? ordered : unordered);
      const bool is_right = with_unseen_order_ ? is_ordered || !before[step] : is_ordered == before[step];
      if (!is_right) FAIL("at step " << step_ << ", the work of step " << step << " is ordered: " << is_ordered);
    }
  }

  std::mt19937 random_;
  bool with_unseen_order_;
  size_t step_ = 0;
  Order order_;
  std::deque<Stream> streams_;
  std::map<uint64_t, Operations> events_;
  std::vector<std::pair<Operations, model::Clock>> callbacks_;
  std::vector<std::pair<size_t, Moment>> work_;
  Operations finished_;
};

void run_programs(bool with_unseen_order) {
  size_t ordered = 0;
  size_t unordered = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Program program(seed, with_unseen_order);
    program.run();
    ordered += program.ordered;
    unordered += program.unordered;
  }
  CHECK(ordered > 50'000);
  CHECK(unordered > 50'000);
}

}  // namespace

TEST_CASE("random programs have exactly the order of the reference") { run_programs(false); }

TEST_CASE("with order that cannot be followed, nothing that is ordered is taken for unordered") { run_programs(true); }

TEST_CASE("a wait that cannot be followed covers later work too, until the host has seen it end") {
  Order order;
  Queue& waiter = order.open(1, stream_on(0, StreamKind::created, false));
  Queue& other = order.open(2, stream_on(0, StreamKind::created, false));
  order.wait_unseen(waiter);
  const Moment during = order.submit(other);
  CHECK(order.is_ordered(during, &waiter));
  CHECK_FALSE(order.is_ordered(during, nullptr));
  order.finish(waiter);
  CHECK(order.is_ordered(during, nullptr));
  CHECK_FALSE(order.is_finished(during));
  CHECK_FALSE(order.is_ordered(order.submit(other), &waiter));
}

TEST_CASE("the model's size follows what is live, also if the host never waits") {
  const bool waits = GENERATE(false, true);
  Order order;
  Queue& main = order.open(1, stream_on(0, StreamKind::created, false));
  for (uint64_t key = 2; key < 5'000; ++key) {
    Queue& queue = order.open(key, stream_on(0, StreamKind::created, false));
    order.submit(queue);
    order.record(key, queue);
    order.wait(main, key);
    order.forget_event(key);
    order.close(key);
    if (waits) order.finish_device(0);
  }
  CHECK(order.size() < (waits ? 4 : 300));
  model::Clock clock;
  order.mark(main, clock);
  CHECK(clock.size() < 300);
}

}  // namespace gpuleak::test
