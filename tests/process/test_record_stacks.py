"""Remembered stacks are exactly what the plain unwinder gives."""

import json
from collections import Counter

import pytest

# Walks random paths to one allocating line, and prints what glibc's backtrace saw there each time. Different paths are
# made to end at the same stack pointer, and to leave each other's return addresses lying in dead parts of their frames.
WALKER = r"""
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <random>
#include <thread>
#define FRAME __attribute__((noinline, noclone)) void
#define STAY asm volatile("" ::: "memory")
std::mt19937 dice(1);
FRAME leaf() {
  void* frames[128];
  const int count = backtrace(frames, 128);
  for (int i = 1; i < count; ++i) {
    Dl_info module;
    dladdr(frames[i], &module);
    std::printf("%ld ", (char*)frames[i] - (char*)module.dli_fbase);
  }
  std::puts("");
  CUevent event;
  MUST(cuEventCreate(&event, 0));
}
FRAME wrapper() { leaf(); STAY; }
FRAME first() { wrapper(); STAY; }
FRAME second() { wrapper(); STAY; STAY; }
FRAME recurse(int depth) { depth > 0 ? recurse(depth - 1) : dice() % 2 ? first() : second(); STAY; }
// However it was reached, it ends at `floor`.
FRAME level(char* floor) {
  char* room = (char*)alloca((char*)__builtin_frame_address(0) - floor);
  asm volatile("" : : "r"(room) : "memory");
  recurse(dice() % 2);
  STAY;
}
FRAME shallow(char* floor) { level(floor); STAY; }
FRAME deep(char* floor) {
  char untouched[512];
  asm volatile("" : : "r"(untouched) : "memory");
  level(floor);
  STAY;
}
FRAME aligned() {
  alignas(256) char block[64];
  asm volatile("" : : "r"(block) : "memory");
  recurse(1);
  STAY;
}
void on_signal(int) { recurse(0); STAY; }
int main() {
  CUcontext context;
  MUST(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0));
  signal(SIGUSR1, on_signal);
  for (int thread = 0; thread < 2; ++thread) std::thread([&] {
    MUST(cuCtxSetCurrent(context));
    char* floor = (char*)__builtin_frame_address(0) - 4096;
    for (int i = 0; i < 4000; ++i) {
      switch (dice() % 16) {
        case 0: aligned(); break;
        case 1: raise(SIGUSR1); break;
        case 2: case 3: case 4: recurse(dice() % 6); break;
        default: dice() % 2 ? shallow(floor) : deep(floor);
      }
    }
  }).join();
}"""


@pytest.mark.parametrize("unwinder", ["libunwind", "glibc"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
def test_every_stack_is_exact(bench, flags, unwinder):
    done = bench.record(bench.compile(WALKER, runtime=None, flags=flags.split()), GPULEAK_UNWINDER=unwinder)
    wanted = Counter(tuple(map(int, line.split())) for line in done.stdout.splitlines())
    [path] = bench.reports.glob("*.json")
    process = json.loads(path.read_text())
    recorded = Counter()
    for holding in process["holdings"]:
        if holding["resource"] == "event":
            frames = process["stacks"][holding["stack"]]["frames"]
            recorded[tuple(address for _, address in frames[1:])] += holding["count"]
    assert process["unwinder"] == unwinder
    assert len(wanted) > 20 and recorded == wanted


@pytest.mark.parametrize("at_once", [1, 8])
def test_threads_that_inherit_a_stack_keep_their_own_callers(bench, at_once):
    bench.record(bench.compile(r"""
    #include <pthread.h>
    #include <vector>
    __attribute__((noinline)) void create() { cudaEvent_t event; MUST(cudaEventCreate(&event)); }
    template <int kStart> void* start(void*) { create(); return (void*)(long)kStart; }
    int main(int, char** words) {
      std::vector<pthread_t> threads(atoi(words[1]));
      for (int made = 0; made < 480;) {
        for (pthread_t& thread : threads)
          MUST(pthread_create(&thread, nullptr, made++ % 3 ? start<1> : start<2>, nullptr));
        for (pthread_t thread : threads) MUST(pthread_join(thread, nullptr));
      }
    }"""), at_once)
    [path] = bench.reports.glob("*.json")
    holdings = json.loads(path.read_text())["holdings"]
    assert sorted(one["count"] for one in holdings if one["resource"] == "event") == [160, 320]


def test_a_stack_is_cut_at_128_frames_and_says_so(bench):
    bench.record(bench.compile("""
    int descend(int n) { void* p; n ? descend(n - 1) : cudaMalloc(&p, 8); return getpid(); }
    int main() { MUST(cudaFree(nullptr)); descend(100); descend(200); }"""))
    [path] = bench.reports.glob("*.json")
    stacks = [s for s in json.loads(path.read_text())["stacks"] if s["call"] == "cuMemAlloc_v2"]
    assert sorted((s["truncated"], len(s["frames"]) == 128) for s in stacks) == [(False, False), (True, True)]
