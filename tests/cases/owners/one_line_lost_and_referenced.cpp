// A static that is filled anew on each call is no singleton. What it has forgotten is a finding of its own.
#include "../case.h"

[[gnu::noinline]] void* workspace() {
  static void* memory = nullptr;
  MUST(cudaMalloc(&memory, MiB));  // expect: leak count=4 reach=lost // expect: leak count=1 held_by=memory
  return memory;
}

int main() {
  for (volatile int step = 0; step < 5; step = step + 1) MUST(cudaMemset(workspace(), 0, 64));
}
