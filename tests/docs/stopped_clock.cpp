// A clock that only usleep moves, and at once, so that times and rates are the same in every run on any machine.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

constexpr time_t kStart = 1'700'000'000;
constexpr long kMillion = 1'000'000;
// In the environment, so that a child's clock starts where its parent's stands.
constexpr const char* kSlept = "SLEPT_MICROSECONDS";

long slept() {
  const char* text = std::getenv(kSlept);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

}  // namespace

extern "C" int usleep(useconds_t microseconds) {
  char text[24];
  std::snprintf(text, sizeof text, "%ld", slept() + microseconds);
  return setenv(kSlept, text, 1);
}

extern "C" int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  const long microseconds = slept();
  *time = {kStart + microseconds / kMillion, microseconds % kMillion * 1000};
  return 0;
}
