// Each thread keeps one event for good, but the threads end, and each new one makes another.
#include "../case.h"

#include <thread>

cudaEvent_t this_threads_event() {
  thread_local cudaEvent_t event = nullptr;
  if (!event) MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));  // expect: leak event count=3 reach=lost
  return event;
}

void work() {
  for (int task = 0; task < 100; ++task) MUST(cudaEventRecord(this_threads_event(), cudaStreamPerThread));
  MUST(cudaStreamSynchronize(cudaStreamPerThread));
}

int main() {
  for (int i = 0; i < 3; ++i) std::thread(work).join();
}
