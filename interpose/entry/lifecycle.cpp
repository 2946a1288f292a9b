// The process's start, forks and exit.

#include <cstdlib>

#include "interpose/adapters/jax.h"
#include "interpose/adapters/pieces.h"
#include "interpose/hooks/late_calls.h"
#include "interpose/hooks/stand_ins.h"
#include "interpose/loader/fork_gate.h"
#include "interpose/loader/namesakes.h"
#include "interpose/reach/search.h"
#include "interpose/recorder/departures.h"
#include "interpose/recorder/inheritance.h"
#include "interpose/recorder/options.h"
#include "interpose/recorder/recorder.h"
#include "interpose/system/files.h"
#include "interpose/system/own_memory.h"

extern "C" int __register_atfork(void (*)(), void (*)(), void (*)(), void* module);

namespace gpuleak::entry {
namespace {

using recorder::Recorder;

void finish(Recorder& recorder) {
  const system::Undisturbed undisturbed;
  adapters::count_empty_slabs(recorder);
  recorder.catch_up();
  record::Process process = recorder.files.snapshot(recorder.ledger);
  if (reach::search(recorder, process, hooks::shared_handle_values(recorder)))
    process = recorder.files.snapshot(recorder.ledger);
  recorder.finish(process);
}

void at_exit(int status, void* /*unused*/) {
  Recorder::mark_ending(ledger::Ending::exited, status);
  Recorder* recorder = Recorder::current();
  // An exit from a signal handler may find the recorder's locks held. The ledger serves without a report.
  if (recorder == nullptr || recorder::this_thread.busy || !recorder->belongs_to_this_process()) return;
  recorder::shielded(recorder, [&] { finish(*recorder); });
}

void before_fork() {
  hooks::prepare_fork();
  loader::ForkGate::close();
}

void after_fork_in_parent() {
  loader::ForkGate::open();
  hooks::resume_in_parent();
}

void after_fork_in_child() {
  Recorder::forget();
  loader::ForkGate::open_in_child();
  hooks::resume_in_child();
}

[[gnu::constructor]] void at_load() {
  const system::OwnMemory own_memory;
  recorder::shielded(nullptr, [] {
    system::remember_stderr();
    loader::restore_namesakes(loader::generation());
    // Registered this early, it runs after every destructor, those of libraries included.
    on_exit(at_exit, nullptr);
    // With no module handle, the handlers outlast this library's destructors.
    __register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, nullptr);
    recorder::export_folders();
    adapters::turn_off_jax_pool();
    const bool is_rank = recorder::claim_rank();
    if (is_rank || recorder::options().started_by_run) recorder::leave_marker();
    recorder::note_own_start();
    recorder::take_inheritance();
  });
}

}  // namespace
}  // namespace gpuleak::entry
