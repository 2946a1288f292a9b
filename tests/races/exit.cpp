// Threads go on calling CUDA while the driver shuts down and the record is written.
// findings: vary
#include <atomic>

#include "work.h"

std::atomic<int> rounds{0};

int main() {
  LOSE_MEMORY();  // expect: leak device-memory bytes=1000
  for (int index = 0; index < 3; ++index) {
    std::thread([] {
      for (;; rounds.fetch_add(1, std::memory_order_relaxed)) {
        void* memory;
        if (cudaMalloc(&memory, 256) == cudaSuccess) cudaFree(memory);
      }
    }).detach();
  }
  while (rounds.load(std::memory_order_relaxed) < 300) std::this_thread::yield();
}
