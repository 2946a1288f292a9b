// A host callback only marks the memory, and the main thread frees it.
#include "case.h"

void* finished;

void on_done(void* p) {
  finished = p;
}

int main() {
  void* p;
  MUST(cudaMalloc(&p, 4096));
  MUST(cudaLaunchHostFunc(nullptr, on_done, p));
  MUST(cudaDeviceSynchronize());
  SHOW(cudaFree(finished));
}
