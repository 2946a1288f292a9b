#include "tests/sim/driver/work_queue.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "tests/sim/driver/export.h"

namespace sim {

struct Milestone {
  std::optional<Time> reached_at;
};

struct Job {
  std::function<void()> work;
  std::vector<Mark> after;
  std::shared_ptr<Milestone> end;
};

struct Queue : std::enable_shared_from_this<Queue> {
  Queue(CUcontext context, QueueKind kind) : context(context), owner(owner_of(context)), kind(kind) {}

  CUcontext context;
  CUcontext owner;
  QueueKind kind;
  std::atomic<bool> is_busy{false};
  bool has_worker = false;
  std::list<Job> jobs;  // The first stays here while it runs.
};

namespace {

// Guards every job and milestone. The flags and counts of busy queues change under it, and are also read without it.
constinit std::mutex queue_mutex;
constinit std::atomic<bool> any_is_busy{false};
constinit std::size_t free_workers = 0;
auto& busy_queues = *new std::vector<std::shared_ptr<Queue>>;
auto& runnable_queues = *new std::deque<std::shared_ptr<Queue>>;
auto& became_runnable = *new std::condition_variable;
auto& job_finished = *new std::condition_variable;

std::atomic_ref<unsigned> busy_count(CUcontext owner, QueueKind kind) {
  return std::atomic_ref(owner->busy_queues[static_cast<std::size_t>(kind)]);
}

bool belongs_to(const Queue& queue, CUcontext context) { return queue.context == context || queue.owner == context; }

bool waits_for(const Queue& later, const Queue& earlier) {
  if (&later == &earlier) return true;
  if (!belongs_to(later, earlier.context)) return false;
  return earlier.kind == QueueKind::barrier ||
         (later.kind == QueueKind::legacy && earlier.kind == QueueKind::blocking) ||
         (later.kind == QueueKind::blocking && earlier.kind == QueueKind::legacy);
}

bool is_surely_idle(const Queue& queue) {
  return !queue.is_busy && busy_count(queue.owner, QueueKind::barrier) == 0 &&
         (queue.kind != QueueKind::legacy || busy_count(queue.owner, QueueKind::blocking) == 0) &&
         (queue.kind != QueueKind::blocking || busy_count(queue.owner, QueueKind::legacy) == 0);
}

template <class Select>
std::vector<Mark> ends_of_busy_queues(Select select) {
  std::vector<Mark> ends;
  if (!any_is_busy) return ends;
  const std::lock_guard lock(queue_mutex);
  for (const auto& queue : busy_queues) {
    if (select(*queue)) ends.push_back(queue->jobs.back().end);
  }
  return ends;
}

bool are_reached(const std::vector<Mark>& marks) {
  return std::ranges::all_of(marks, [](const Mark& mark) { return !mark || mark->reached_at; });
}

[[noreturn]] void serve();

// There is a thread for each job that can run, so that one which sleeps holds up no other.
void dispatch() {
  for (const auto& queue : busy_queues) {
    if (queue->has_worker || !are_reached(queue->jobs.front().after)) continue;
    queue->has_worker = true;
    runnable_queues.push_back(queue);
    became_runnable.notify_one();
  }
  for (; free_workers < runnable_queues.size(); ++free_workers) std::thread(serve).detach();
}

void finish_first_job(const std::shared_ptr<Queue>& queue) {
  queue->jobs.front().end->reached_at = std::chrono::steady_clock::now();
  queue->jobs.pop_front();
  queue->has_worker = false;
  if (queue->jobs.empty()) {
    std::erase(busy_queues, queue);
    --busy_count(queue->owner, queue->kind);
    queue->is_busy = false;
    any_is_busy = !busy_queues.empty();
  }
  job_finished.notify_all();
}

void serve() {
  inside_host_callback = true;
  std::unique_lock lock(queue_mutex);
  while (true) {
    became_runnable.wait(lock, [] { return !runnable_queues.empty(); });
    const std::shared_ptr<Queue> queue = std::move(runnable_queues.front());
    runnable_queues.pop_front();
    --free_workers;
    if (const auto work = std::exchange(queue->jobs.front().work, nullptr)) {
      lock.unlock();
      make_current(queue->context);
      work();
      lock.lock();
    }
    ++free_workers;
    finish_first_job(queue);
    dispatch();
  }
}

}  // namespace

std::shared_ptr<Queue> create_queue(CUcontext context, QueueKind kind) {
  return std::make_shared<Queue>(context, kind);
}

bool is_idle(const Queue& queue) {
  return is_surely_idle(queue) ||
         ends_of_busy_queues([&](const Queue& other) { return waits_for(queue, other); }).empty();
}

Mark enqueue(Queue& queue, std::function<void()> work, std::vector<Mark> after) {
  const std::lock_guard lock(queue_mutex);
  for (const auto& other : busy_queues) {
    if (waits_for(queue, *other)) after.push_back(other->jobs.back().end);
  }
  if (queue.jobs.empty()) {
    busy_queues.push_back(queue.shared_from_this());
    ++busy_count(queue.owner, queue.kind);
    queue.is_busy = true;
    any_is_busy = true;
  }
  queue.jobs.push_back({std::move(work), std::move(after), std::make_shared<Milestone>()});
  dispatch();
  return queue.jobs.back().end;
}

Mark mark_end(Queue& queue) { return is_idle(queue) ? nullptr : enqueue(queue, nullptr); }

void wait_in_queue(Queue& queue, const Mark& mark) {
  if ((mark && !time_reached(mark)) || !is_idle(queue)) enqueue(queue, nullptr, {mark});
}

std::vector<Mark> unfinished_in_queue(const Queue& queue) {
  if (is_surely_idle(queue)) return {};
  return ends_of_busy_queues(
      [&](const Queue& other) { return queue.kind == QueueKind::legacy ? waits_for(queue, other) : &other == &queue; });
}

std::vector<Mark> unfinished_in_context(CUcontext context) {
  return ends_of_busy_queues([&](const Queue& queue) { return belongs_to(queue, context); });
}

std::vector<Mark> unfinished_on_device(CUdevice device) {
  return ends_of_busy_queues([&](const Queue& queue) { return queue.owner->device == device; });
}

std::vector<Mark> unfinished_anywhere() {
  return ends_of_busy_queues([](const Queue& /*queue*/) { return true; });
}

std::optional<Time> time_reached(const Mark& mark) {
  const std::lock_guard lock(queue_mutex);
  return mark->reached_at;
}

void wait_for(const std::vector<Mark>& marks) {
  if (marks.empty()) return;
  std::unique_lock lock(queue_mutex);
  job_finished.wait(lock, [&] { return are_reached(marks); });
}

}  // namespace sim
