// The runtime refuses a free in a host callback without calling the driver, so all that shows is the leak.
#include "case.h"

void on_done(void* p) {
  SHOW(cudaFree(p));
}

int main() {
  void* p;
  MUST(cudaMalloc(&p, 4096));  // expect: leak device-memory bytes=4096
  MUST(cudaLaunchHostFunc(nullptr, on_done, p));
  MUST(cudaDeviceSynchronize());
}
