#include "interpose/recorder/recorder.h"

#include <sys/mman.h>
#include <unistd.h>

#include "interpose/recorder/identity.h"
#include "interpose/recorder/options.h"
#include "interpose/recorder/summary.h"
#include "interpose/stack/unwinder.h"
#include "interpose/system/clock.h"
#include "interpose/system/descriptors.h"
#include "interpose/system/files.h"
#include "report/format/ledger_file.h"
#include "report/format/process_json.h"

namespace gpuleak::recorder {
namespace {

// The ledger takes a limit of 0 for one that was not reached.
uint32_t stack_limit() {
  return std::max(chosen_limit(variable::kStacks, options().stacks, 1'000'000).value_or(stack::kUsualStackLimit), 1U);
}

}  // namespace

constinit Recorder::Place Recorder::plain_place_;
constinit std::atomic<Recorder::Place*> Recorder::place_{&plain_place_};
constinit std::atomic<Recorder*> Recorder::latest_{nullptr};

Recorder::Recorder(bool libunwind)
    : generation(latest_ != nullptr ? latest_.load()->generation + 1 : 1),
      tracks_tensors(options().tensors),
      identity(identify_process()),
      files(identity),
      ledger(files.storage()),
      tracker(ledger, system::precise_now, options().order, options().tensors),
      vmm_memory(tracker, system::is_marked_descriptor),
      stacks(ledger, {stack_limit(), [this] { return tracker.usage().live_count(); }}),
      devices(ledger),
      reserves(ledger),
      resident_memory(ledger),
      threads(ledger, tracker.usage(), generation),
      tests(ledger, generation),
      chains(ledger),
      inherited_(latest_) {
  ledger::Header& header = ledger.header();
  header.pid = identity.pid;
  header.pid_namespace = ledger::pid_namespace();
  header.start_time = system::coarse_now();
  header.start_unix_time = system::nanoseconds(CLOCK_REALTIME);
  header.forked = static_cast<uint8_t>(inherited_ != nullptr);
  header.tensors_tracked = static_cast<uint8_t>(options().tensors);
  header.pools_tracked = static_cast<uint8_t>(options().pools);
  header.order_unchecked = static_cast<uint8_t>(!options().order);
  header.libunwind = static_cast<uint8_t>(libunwind);
  ledger.notice(ledger::Topic::identity, record::marker_text(identity));
  files.reveal(ledger);
}

// The kernel zeroes this page in a child, also after a raw fork or clone, which runs no fork handler.
Recorder::Place& Recorder::wiped_place() {
  Place* expected = &plain_place_;
  if (place_ != expected) return *place_;
  void* page = mmap(nullptr, sizeof(Place), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  madvise(page, sizeof(Place), MADV_WIPEONFORK);
  if (!place_.compare_exchange_strong(expected, new (page) Place)) munmap(page, sizeof(Place));
  return *place_;
}

Recorder* Recorder::start() {
  const system::Undisturbed undisturbed;
  if (forked_after_start()) stack::abandon_libunwind();
  const bool libunwind = options().libunwind && stack::load_libunwind();
  // glibc loads its unwinder at the first backtrace.
  std::array<void*, 1> frame{};
  stack::unwind(frame);

  Place& place = wiped_place();
  if (place.claimed.exchange(true)) {
    while (!place.settled) system::pause_briefly();
    return place.recorder;
  }
  try {
    place.recorder = latest_ = new Recorder(libunwind);
  } catch (const std::exception&) {
    system::say("out of memory, so this process is not recorded");
    announce_process("", "it ran out of memory");
  }
  place.settled = true;
  return place.recorder;
}

void Recorder::forget() {
  Place& place = *place_;
  if (!place.claimed) return;  // the kernel has wiped it, and a store would cost a page
  place.recorder = nullptr;
  place.claimed = place.settled = false;
}

bool Recorder::forked_after_start() {
  const Recorder* latest = latest_;
  return latest != nullptr && (latest->inherited_ != nullptr || !latest->belongs_to_this_process());
}

bool Recorder::belongs_to_this_process() const { return identity.pid == static_cast<uint32_t>(getpid()); }

void Recorder::mark_ending(ledger::Ending ending, int status) {
  Recorder* recorder = current();
  if (recorder == nullptr || !recorder->belongs_to_this_process()) return;
  ledger::Header& header = recorder->ledger.header();
  // A handler of SIGABRT may call _exit, but the process still gave up.
  if (header.ending == ledger::Ending::aborted && status != 0) return;
  if (ending == ledger::Ending::exited) recorder->vmm_memory.expose_leaks();
  header.end_time = system::precise_now();
  header.exit_status = status & 0xff;
  ledger::publish(header.ending, ending);
}

void Recorder::mark_exec(bool under_way) {
  using ledger::Ending;
  Recorder* recorder = current();
  if (recorder == nullptr || !recorder->belongs_to_this_process()) return;
  Ending expected = under_way ? Ending::none : Ending::replaced;
  Ending wanted = under_way ? Ending::replaced : Ending::none;
  __atomic_compare_exchange(&recorder->ledger.header().ending, &expected, &wanted, false, __ATOMIC_RELEASE,
                            __ATOMIC_RELAXED);
}

void Recorder::catch_up() {
  vmm_memory.forget_closed({threads.current().thread, 0, system::coarse_now()}, true);
  vmm_memory.expose_leaks();
  tracker.usage().progress().post(threads.current().thread.account.progress, true);
  const struct {
    model::Tracker& model;
    model::Tracker& tracker() const { return model; }
  } no_call{tracker};
  checks.tell(no_call, checks::CatchingUp{});
  tests.label();  // a test that ends the process is unfinished, whether or not it called CUDA
}

void Recorder::finish(const record::Process& process) {
  files.write_final(process);
  if (options().quiet || files.failed() || process.death_test) return;
  const std::string summary = summarise(process);
  if (summary.empty()) return;
  const std::string rank = identity.rank ? "rank " + std::to_string(*identity.rank) + ": " : "";
  const std::string here = system::working_directory() + "/";
  const std::string& folder = options().folder;
  system::say(rank + summary + "; see: gpuleak report " +
              (folder.starts_with(here) ? folder.substr(here.size()) : folder));
}

}  // namespace gpuleak::recorder
