// Forks before CUDA starts, beside busy threads, and after they have ended. The sanitizer watches a child only if its
// parent had no other thread, as in the first and the last.
#include <atomic>

#include "work.h"

void in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::exit(0);
  }
  int status;
  MUST(waitpid(child, &status, 0) != child || status);
}

void work_on_threads() {
  on_threads(3, [](int) {
    for (int round = 0; round < 20; ++round) use_everything();
  });
}

int main() {
  in_child(work_on_threads);

  void* memory;
  MUST(cudaMalloc(&memory, 256));
  std::atomic<int> forking{2};
  on_threads(4, [&](int index) {
    if (index < 2) {
      for (int round = 0; round < 10; ++round) in_child([] { _exit(0); });
      forking.fetch_sub(1, std::memory_order_relaxed);
    } else {
      while (forking.load(std::memory_order_relaxed) > 0) std::thread(use_everything).join();
    }
  });

  in_child([&] {
    on_threads(3, [&](int) {
      for (int round = 0; round < 20; ++round) cudaFree(memory);  // expect: use-after-fork
    });
  });
  MUST(cudaFree(memory));
  LOSE_MEMORY();  // expect: leak device-memory bytes=1000
}
