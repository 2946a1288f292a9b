#include "interpose/hooks/late_calls.h"

#include <cxxabi.h>
#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "interpose/hooks/runtime_copy.h"
#include "interpose/recorder/options.h"
#include "interpose/system/files.h"

namespace gpuleak::hooks {
namespace {

using recorder::Recorder;

// A small set that needs neither a lock nor a constructor. What does not fit is dropped.
template <size_t kSize>
class AddressSet {
 public:
  // True if it is new.
  bool add(uintptr_t address) {
    for (std::atomic<uintptr_t>& place : places_) {
      uintptr_t known = place.load(std::memory_order_relaxed);
      if (known == 0 && place.compare_exchange_strong(known, address)) return true;
      if (known == address) return false;
    }
    return false;
  }
  bool any_in(const loader::Module& module) const {
    return std::ranges::any_of(places_,
                               [&](uintptr_t address) { return module.contains(reinterpret_cast<void*>(address)); });
  }

 private:
  std::array<std::atomic<uintptr_t>, kSize> places_{};
};

struct Plan {
  struct Entry {
    RuntimeCopy copy;
    std::string build_id;
    unsigned long long unloads;  // when it was made
    bool loaded = true;
    bool noted = false;
  };
  std::list<Entry> entries;  // never removed: a thread may be in a hook that refers to one
  loader::Generation generation;
  size_t runtimes_seen = 0;
  CodePatcher patcher;
};

constinit AddressSet<512> runtime_pages;
constinit std::atomic<size_t> runtime_page_count{0};
constinit AddressSet<64> init_callers;
constinit Plan* plan = nullptr;
constinit system::SpinLock plan_lock;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool planned_for_fork = false;

// The wait is bounded, since the holder may have been left behind by a fork.
bool lock_plan() {
  for (int tries = 0; tries < 20'000; ++tries, system::pause_briefly()) {
    if (plan_lock.try_lock()) return true;
  }
  return false;
}

void update_plan() {
  if (plan == nullptr) plan = new Plan;
  const loader::Generation generation = loader::generation();
  const size_t runtimes = runtime_page_count;
  if (generation == plan->generation && runtimes == plan->runtimes_seen) return;
  for (Plan::Entry& entry : plan->entries) entry.loaded = false;
  loader::for_each_module([&](const loader::Module& module) {
    const bool is_program = module.name.empty();
    if (!is_program && !runtime_pages.any_in(module) && !loader::starts_with(module.image().soname(), "libcudart"))
      return;
    const std::string build_id = module.build_id();
    const auto known = std::ranges::find_if(plan->entries, [&](const Plan::Entry& entry) {
      // A plug-in can be rebuilt and loaded again, under its old name and at its old address.
      const bool same_code =
          entry.build_id == build_id && (is_program || !build_id.empty() || entry.unloads == generation.unloads);
      return same_code && entry.copy.module().start == module.start && entry.copy.module().name == module.name;
    });
    if (known != plan->entries.end()) {
      known->loaded = true;
    } else {
      plan->entries.push_back({RuntimeCopy(module), build_id, generation.unloads});
    }
  });
  for (Plan::Entry& entry : plan->entries) {
    if (entry.loaded) entry.copy.find_importers();
  }
  plan->generation = generation;
  plan->runtimes_seen = runtimes;
}

bool is_running(const char* thread) {
  const std::string status = system::read_file(std::string("/proc/self/task/") + thread + "/stat");
  const size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && status[name_end + 2] != 'S' && status[name_end + 2] != 'Z';
}

// A thread that sleeps in the kernel is in no function's first bytes. An answer serves for a fraction of a millisecond.
bool others_are_asleep() {
  constexpr uint64_t kShelfLife = 200'000;
  static constinit uint64_t valid_until = 0;
  static constinit bool asleep = false;
  if (system::precise_now() < valid_until) return asleep;
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return false;
  const std::string self = std::to_string(syscall(SYS_gettid));
  asleep = true;
  while (const dirent* thread = asleep ? readdir(threads) : nullptr) {
    asleep = thread->d_name[0] == '.' || thread->d_name == self || !is_running(thread->d_name);
  }
  closedir(threads);
  valid_until = system::precise_now() + kShelfLife;
  return asleep;
}

void after_shutdown(void* /*unused*/) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr || recorder::this_thread.busy || !lock_plan()) return;
  recorder::shielded(recorder, [&] {
    const system::Undisturbed undisturbed;
    update_plan();
    for (Plan::Entry& entry : plan->entries) {
      if (!entry.loaded || entry.copy.divert(plan->patcher, recorder::options().patch, others_are_asleep)) continue;
      if (!runtime_pages.any_in(entry.copy.module()) || std::exchange(entry.noted, true)) continue;
      recorder->ledger.notice(ledger::Topic::late_calls_unseen, entry.copy.module().absolute_path());
    }
  });
  plan_lock.unlock();
}

}  // namespace

void note_runtime(const void* code) {
  constexpr uintptr_t kSmallestPage = 4096;
  if (runtime_pages.add(reinterpret_cast<uintptr_t>(code) / kSmallestPage * kSmallestPage)) ++runtime_page_count;
}

void expect_shutdown(const void* caller) {
  const int error = errno;
  // With no module handle, it does not run early among this library's destructors.
  if (init_callers.add(reinterpret_cast<uintptr_t>(caller))) abi::__cxa_atexit(after_shutdown, nullptr, nullptr);
  errno = error;
}

void prepare_fork() {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr || recorder::this_thread.busy || !lock_plan()) return;
  recorder::shielded(recorder, [] {
    update_plan();
    planned_for_fork = true;
  });
  if (!planned_for_fork) plan_lock.unlock();
}

void resume_in_parent() {
  if (std::exchange(planned_for_fork, false)) plan_lock.unlock();
}

void resume_in_child() {
  if (std::exchange(planned_for_fork, false)) {
    recorder::shielded(nullptr, [] {
      for (Plan::Entry& entry : plan->entries) {
        if (entry.loaded) entry.copy.divert(plan->patcher, recorder::options().patch, nullptr);
      }
    });
  }
  plan_lock.unlock();
}

}  // namespace gpuleak::hooks
