#include "tests/sim/driver/work_queue.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"

namespace sim {
namespace {

struct Job {
  CUcontext context;
  std::function<void()> work;
};

constinit std::mutex queue_mutex;
constinit std::atomic<unsigned> unfinished{0};
constinit bool has_thread = false;
auto& changed = *new std::condition_variable;
auto& jobs = *new std::deque<Job>;

[[noreturn]] void serve() {
  inside_host_callback = true;
  std::unique_lock lock(queue_mutex);
  while (true) {
    changed.wait(lock, [] { return !jobs.empty(); });
    const Job job = std::move(jobs.front());
    jobs.pop_front();
    lock.unlock();
    make_current(job.context);
    job.work();
    lock.lock();
    --unfinished;
    changed.notify_all();
  }
}

}  // namespace

bool is_idle() { return unfinished.load(std::memory_order_acquire) == 0; }

void wait_until_idle() {
  if (is_idle()) return;
  std::unique_lock lock(queue_mutex);
  changed.wait(lock, is_idle);
}

void enqueue(CUcontext context, std::function<void()> work) {
  const std::lock_guard lock(queue_mutex);
  if (!std::exchange(has_thread, true)) std::thread(serve).detach();
  jobs.push_back({context, std::move(work)});
  ++unfinished;
  changed.notify_all();
}

}  // namespace sim
