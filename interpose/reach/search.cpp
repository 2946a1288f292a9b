#include "interpose/reach/search.h"

#include <set>

#include "interpose/reach/foreign_blocks.h"
#include "interpose/reach/marker.h"
#include "interpose/recorder/options.h"
#include "interpose/recorder/summary.h"
#include "interpose/system/clock.h"

namespace gpuleak::reach {
namespace {

constexpr uint64_t kMostLeaks = 50'000;
constexpr const char* kThreadsAtWork = "other threads were still at work";
constexpr const char* kOutOfTime = "the search ran out of time (GPULEAK_SEARCH_MS gives it more)";
constexpr const char* kUnreadableHeap = "the heap kept changing, or is damaged";

struct Leaks {
  std::vector<model::Key> keys;
  std::vector<Target> targets;  // one for each key
};

// The values that refer to a resource. None where it is a small number, which any word could equal by chance.
std::optional<Range> values_of(const ledger::Slot& slot, Resource resource, const HandleValues& values) {
  constexpr Range kAddresses{1 << 16, uintptr_t{1} << 48};
  const auto stand_in = resource == Resource::library_handle ? values.find(slot.address) : values.end();
  const uintptr_t value = stand_in != values.end() ? stand_in->second : slot.address;
  if (!kAddresses.contains(value) || model::is_numbered_by_context(resource)) return std::nullopt;
  return Range{value, value + (row_of(resource).has_extent() ? std::max<uint64_t>(slot.bytes, 1) : 1)};
}

Leaks list_leaks(model::Tracker& tracker, const std::vector<record::Holding>& holdings, const HandleValues& values) {
  // Pinned buffers that are larger hold data, and take long to read.
  constexpr uint64_t kLargestTable = 1 << 20;
  // A holding names only its oldest resource. The others have the same stack.
  std::set<std::pair<Resource, uint64_t>> oldest;
  for (const record::Holding& holding : holdings) oldest.emplace(holding.resource, holding.address);
  std::set<std::pair<Resource, ledger::Id>> stacks;
  tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey& site) {
    if (oldest.contains({site.resource, slot.address})) stacks.emplace(site.resource, site.stack);
  });
  Leaks leaks;
  tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey& site) {
    if (slot.kept != 0 || slot.explained != 0 || !stacks.contains({site.resource, site.stack})) return;
    const std::optional<Range> range = values_of(slot, site.resource, values);
    if (!range) return;
    leaks.keys.emplace_back(site.resource, slot.address);
    const bool on_host = site.resource == Resource::pinned_memory || site.resource == Resource::host_registration;
    leaks.targets.push_back({*range, on_host && slot.bytes <= kLargestTable});
  });
  return leaks;
}

// Those of a pool spin for a moment after their last task.
std::vector<Task> tasks_once_asleep(Memory& memory, uint64_t patience) {
  constexpr uint64_t kUsualPause = 110'000;
  for (;; system::pause_briefly(), memory.count_waiting(kUsualPause)) {
    std::vector<Task> tasks = other_tasks();
    if (std::ranges::all_of(tasks, &Task::asleep) || system::precise_now() > patience) return tasks;
  }
}

void mark(Memory& memory, const Roots& roots, const ThreadPointers& threads, const std::vector<Task>& tasks,
          std::span<Target> targets) {
  std::vector<Mapping> mappings = read_mappings();
  memory.set_mappings(mappings);
  std::vector<uintptr_t> thread_pointers;
  for (const auto& thread : threads) thread_pointers.push_back(thread.second);
  Heap heap(memory, mappings, roots.modules(), std::move(thread_pointers));
  std::vector<Start> stacks = roots.stacks(mappings, tasks);
  std::vector<Start> doubtful = roots.nameless();
  std::ranges::copy_if(stacks, std::back_inserter(doubtful), [](const Start& one) { return one.root == Root::none; });
  std::erase_if(stacks, [](const Start& one) { return one.root == Root::none; });

  Marker marker(memory, heap, targets);
  marker.follow(roots.singleton_homes());
  marker.follow(roots.globals());
  marker.follow(stacks);
  marker.follow_other_memory();
  marker.follow(doubtful);
  marker.follow_other_memory();
}

// Null if what was not found is lost; otherwise why that is in doubt.
const char* mark_while_quiet(Memory& memory, const Roots& roots, const ThreadPointers& threads,
                             std::span<Target> targets) {
  constexpr int kAttempts = 3;
  constexpr uint64_t kPatience = 15'000'000;
  const uint64_t patience = system::precise_now() + kPatience;
  const auto is_found = [](const Target& target) { return target.found_from.has_value(); };
  const char* doubt = nullptr;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::vector<Task> tasks = tasks_once_asleep(memory, patience);
    try {
      mark(memory, roots, threads, tasks, targets);
    } catch (const HeapUnreadable&) {
      doubt = kUnreadableHeap;
      continue;
    } catch (const OutOfTime&) {
      return doubt != nullptr ? doubt : kOutOfTime;
    }
    if (std::ranges::all_of(targets, is_found)) return nullptr;
    if (!std::ranges::all_of(tasks, &Task::asleep)) return kThreadsAtWork;
    if (tasks == other_tasks()) return nullptr;
    doubt = kThreadsAtWork;
  }
  return doubt;
}

void store_answer(ledger::Ledger& ledger, ledger::Slot& slot, const Target& target, const ThreadPointers& threads) {
  const Root root = target.found_from ? target.found_from->root : Root::none;
  const ledger::Id symbol = target.found_from ? ledger.text(target.found_from->symbol) : 0;
  const bool may_be_singleton =
      target.through_blocks_in_use && (root == Root::local_static || root == Root::thread_variable);
  slot.label = ledger.relabel(slot.label, [&](ledger::Label& label) {
    label.reach = target.found_from ? Reach::referenced : Reach::lost;
    label.root = root;
    label.root_symbol = symbol;
    label.may_be_singleton = static_cast<uint8_t>(may_be_singleton);
    label.living_thread = may_be_singleton && threads.contains(slot.thread) ? slot.thread : 0;
  });
}

// In nanoseconds.
std::optional<uint64_t> chosen_time_limit() {
  const auto milliseconds = recorder::chosen_limit(variable::kSearchMs, recorder::options().search_ms, 5000);
  return milliseconds ? std::optional(uint64_t{*milliseconds} * 1'000'000) : std::nullopt;
}

// Null if every leak that can be searched for has its answer; otherwise why not.
const char* judge(recorder::Recorder& recorder, const std::vector<record::Holding>& holdings,
                  const HandleValues& values, uint64_t start) {
  uint64_t count = 0;
  for (const record::Holding& holding : holdings) count += holding.count;
  if (count > kMostLeaks) return "there were too many leaks to search for";
  if (!foreign_blocks_are_tagged()) return "the program has another malloc than glibc's, or a checker's heap";
  Memory memory(start, chosen_time_limit());
  if (!memory || recorder.files.failed()) return "the process could not read its own memory";
  Leaks leaks = list_leaks(recorder.tracker, holdings, values);
  if (leaks.targets.empty()) return nullptr;

  const ThreadPointers threads = recorder.threads.thread_pointers();
  const Roots roots(memory, threads);
  if (roots.program_is_stripped()) return "the program has no symbols (stripped?)";
  const char* const doubt = mark_while_quiet(memory, roots, threads, leaks.targets);
  bool nameless = false;
  for (size_t i = 0; i < leaks.keys.size(); ++i) {
    const Target& target = leaks.targets[i];
    const bool known = target.found_from ? target.found_from->root != Root::none : doubt == nullptr;
    nameless |= !known;
    if (known)
      recorder.tracker.amend(leaks.keys[i], [&](auto& slot) { store_answer(recorder.ledger, slot, target, threads); });
  }
  return doubt == nullptr && nameless
             ? "only data without symbols, or a stack whose live part is not known, points to it"
             : doubt;
}

}  // namespace

bool search(recorder::Recorder& recorder, const record::Process& process, const HandleValues& values) {
  const uint64_t start = system::thread_time();
  std::vector<record::Holding> holdings = recorder::application_holdings(process);
  std::erase_if(holdings, [](const record::Holding& one) { return row_of(one.resource).one_per_process; });
  if (holdings.empty() || process.death_test) return false;
  const char* doubt = nullptr;
  try {
    doubt = judge(recorder, holdings, values, start);
  } catch (const OutOfTime&) {
    doubt = kOutOfTime;
  } catch (const std::bad_alloc&) {
    doubt = "the search ran out of memory";
  }
  if (doubt != nullptr) recorder.ledger.notice(ledger::Topic::reach_doubt, doubt);
  return true;
}

}  // namespace gpuleak::reach
