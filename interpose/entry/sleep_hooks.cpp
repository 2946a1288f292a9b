// A loop that gives the GPU nothing to do shows its steps only by sleeping between them. How long does not matter.
#include <unistd.h>

#include <ctime>

#include "interpose/entry/export.h"
#include "interpose/loader/lookup.h"
#include "interpose/recorder/threads.h"

using gpuleak::loader::NextDefinition;

namespace {

void note_pause() {
  gpuleak::recorder::ThisThread& thread = gpuleak::recorder::this_thread;
  if (!thread.busy && thread.forwarding == nullptr && thread.library_handle == 0) thread.paused = true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
GPULEAK_EXPORT unsigned sleep(unsigned seconds) {
  static constinit NextDefinition<unsigned(unsigned)> next("sleep");
  note_pause();
  return next.get()(seconds);
}

GPULEAK_EXPORT int usleep(useconds_t microseconds) {
  static constinit NextDefinition<int(useconds_t)> next("usleep");
  note_pause();
  return next.get()(microseconds);
}

GPULEAK_EXPORT int nanosleep(const timespec* length, timespec* left) {
  static constinit NextDefinition<int(const timespec*, timespec*)> next("nanosleep");
  note_pause();
  return next.get()(length, left);
}

GPULEAK_EXPORT int clock_nanosleep(clockid_t clock, int flags, const timespec* length, timespec* left) {
  static constinit NextDefinition<int(clockid_t, int, const timespec*, timespec*)> next("clock_nanosleep");
  note_pause();
  return next.get()(clock, flags, length, left);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
