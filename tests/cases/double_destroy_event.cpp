// An event is destroyed twice.
// outcome: undefined
#include "case.h"

int main() {
  cudaEvent_t event;
  MUST(cudaEventCreate(&event));
  MUST(cudaEventDestroy(event));
  SHOW(cudaEventDestroy(event));  // expect: double-release event
}
