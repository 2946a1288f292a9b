// An exit handler that was registered before CUDA started runs after it has shut down.
#include "case.h"

cudaEvent_t event;

void clean_up() {
  SHOW(cudaEventDestroy(event));  // expect: call-after-shutdown event
}

int main() {
  std::atexit(clean_up);
  MUST(cudaEventCreate(&event));
}
