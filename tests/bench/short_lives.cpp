// Threads and children that end at once, which simulator.py times. It prints the seconds that they took, and a 0.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

void allocate_and_free() {
  void* memory = nullptr;
  if (cudaMalloc(&memory, 256) != cudaSuccess || cudaFree(memory) != cudaSuccess) std::abort();
}

void run_threads(long count) {
  std::vector<std::jthread> threads(static_cast<size_t>(count));
  for (std::jthread& thread : threads) thread = std::jthread(allocate_and_free);
}

void run_children(long count) {
  for (long i = 0; i < count; ++i) {
    const pid_t child = fork();
    if (child < 0) std::abort();
    if (child == 0) _exit(0);
  }
  while (wait(nullptr) > 0) continue;
}

}  // namespace

// short_lives threads|forks COUNT AT_ONCE
int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const auto run = std::string_view(argv[1]) == "forks" ? run_children : run_threads;
  const long count = std::strtol(argv[2], nullptr, 10);
  const long at_once = std::strtol(argv[3], nullptr, 10);
  allocate_and_free();
  const auto start = std::chrono::steady_clock::now();
  for (long done = 0; done < count; done += at_once) run(at_once);
  std::printf("%f 0\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
