// An event and a stream are destroyed while work is pending, and their handles are used again.
#include "case.h"

int main() {
  cudaEvent_t event;
  cudaStream_t stream;
  for (int step = 0; step < 3; ++step) {
    MUST(cudaStreamCreate(&stream));
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    MUST(cudaEventRecord(event, nullptr));
    SHOW(cudaStreamWaitEvent(stream, event, 0));
    MUST(cudaEventDestroy(event));
    MUST(cudaStreamDestroy(stream));
  }
}
