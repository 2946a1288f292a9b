// A static that is filled once is a singleton.
#include "../case.h"

[[gnu::noinline]] void* workspace() {
  static void* memory = nullptr;
  if (!memory) MUST(cudaMalloc(&memory, MiB));  // expect: leak count=1 severity=note excuse=singleton held_by=memory
  return memory;
}

int main() {
  for (volatile int step = 0; step < 5; step = step + 1) MUST(cudaMemset(workspace(), 0, 64));
}
