// These are named like allocators, but hand nothing out, so the line to change is their own.
#include "../case.h"

struct Solver {
  void* pressure;
  void* velocity;

  [[gnu::noinline]] void allocate(size_t cells) {
    MUST(cudaMalloc(&pressure, cells * 4));
    MUST(cudaMalloc(&velocity, cells * 12));  // expect: leak bytes=12288
  }
  ~Solver() { MUST(cudaFree(pressure)); }
};

[[gnu::noinline]] void allocate_and_clear(size_t bytes) {
  void* scratch;
  MUST(cudaMalloc(&scratch, bytes));  // expect: leak bytes=1048576
  MUST(cudaMemset(scratch, 0, bytes));
}

int main() {
  Solver solver;
  solver.allocate(1024);
  allocate_and_clear(MiB);
}
