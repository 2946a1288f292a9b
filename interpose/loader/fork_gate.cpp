#include "interpose/loader/fork_gate.h"

#include <atomic>

#include "interpose/system/clock.h"

namespace gpuleak::loader {
namespace {

constinit std::atomic<int> inside{0};
constinit std::atomic<int> forks{0};
// Passes that this thread holds, or a fork that it is making: either way it must not wait.
[[gnu::tls_model("initial-exec")]] constinit thread_local int depth = 0;

void wait_for_zero(const std::atomic<int>& counter) {
  for (int tries = 0; counter != 0 && tries < 5000; ++tries) system::pause_briefly();
}

}  // namespace

ForkGate::Pass::Pass() {
  if (depth++ != 0) return;
  ++inside;
  for (int rounds = 0; forks != 0 && rounds < 4; ++rounds) {
    --inside;
    wait_for_zero(forks);
    ++inside;
  }
}

ForkGate::Pass::~Pass() {
  if (--depth == 0) --inside;
}

void ForkGate::close() {
  ++forks;
  if (depth++ == 0) wait_for_zero(inside);
}

void ForkGate::open() {
  --depth;
  --forks;
}

void ForkGate::open_in_child() {
  inside = --depth != 0 ? 1 : 0;
  forks = 0;
}

}  // namespace gpuleak::loader
