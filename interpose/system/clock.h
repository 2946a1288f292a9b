#pragma once
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace gpuleak::system {

inline uint64_t nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

// The same clock, as of its last tick: a few milliseconds stale, and several times cheaper to read.
inline uint64_t coarse_now() { return nanoseconds(CLOCK_MONOTONIC_COARSE); }
inline uint64_t precise_now() { return nanoseconds(CLOCK_MONOTONIC); }
// How long this thread has run.
inline uint64_t thread_time() { return nanoseconds(CLOCK_THREAD_CPUTIME_ID); }

// The raw call is no cancellation point.
inline void pause_briefly() {
  const timespec pause{0, 50'000};
  syscall(SYS_nanosleep, &pause, nullptr);
}

}  // namespace gpuleak::system
