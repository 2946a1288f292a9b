// Threads start CUDA together, use every kind of resource, free one another's memory and make the same mistake.
// On a slow machine the last part also counts as growth.
// findings: vary
#include <atomic>

#include "work.h"

constexpr int kThreads = 4;
constexpr int kRounds = 100;

// Relaxed, so that passing a pointer orders nothing inside the preload.
std::atomic<void*> passed_on{nullptr};

void free_another_threads_memory() {
  void* mine;
  MUST(cudaMalloc(&mine, 512));
  MUST(cudaFree(passed_on.exchange(mine, std::memory_order_relaxed)));
}

void use_own_context() {
  CUcontext context;
  CUdeviceptr memory;
  MUST(cuCtxCreate(&context, nullptr, 0, 0) || cuMemAlloc(&memory, 256) || cuMemFree(memory) || cuCtxDestroy(context));
}

int main() {
  on_threads(kThreads, [](int) {
    int local;
    for (int round = 0; round < kRounds; ++round) {
      use_everything();
      free_another_threads_memory();
      if (round % 10 == 0) use_own_context();
      cudaFree(&local);  // expect: invalid-release count=400
    }
  });
  MUST(cudaFree(passed_on));
  // Enough at once that the ledger and the tables grow under other threads.
  on_threads(kThreads, [](int) {
    std::vector<void*> many(5000);
    for (void*& memory : many) MUST(cudaMalloc(&memory, 8));
    for (void* memory : many) MUST(cudaFree(memory));
  });
  LOSE_MEMORY();  // expect: leak device-memory bytes=1000
}
