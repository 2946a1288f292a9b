// A stream waits for an event that was destroyed.
// outcome: undefined
#include "case.h"

int main() {
  cudaEvent_t event;
  cudaStream_t stream;
  for (int step = 0; step < 3; ++step) {
    MUST(cudaStreamCreate(&stream));
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    MUST(cudaEventRecord(event, nullptr));
    MUST(cudaEventDestroy(event));
    SHOW(cudaStreamWaitEvent(stream, event, 0));  // expect: use-after-release event
    MUST(cudaStreamDestroy(stream));
  }
}
