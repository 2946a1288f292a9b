// Lets a program sleep at no cost, so that a run of hours takes moments and a busy machine cannot bend its curves.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace {
std::atomic<time_t> skipped{0};
}

extern "C" void skip_seconds(int seconds) {
  skipped += seconds;
  usleep(0);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (result == 0) time->tv_sec += skipped;
  return result;
}
