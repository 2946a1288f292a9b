// Pinned memory changes while a copy from it is queued, but never the bytes that the copy is about to read.
#include "../case.h"

#include "order_case.h"

char* pinned;

int main() {
  const Fixture fixture;
  MUST(cudaMallocHost(&pinned, 2 * kBytes));

  cudaEvent_t copied[2];  // double buffering
  for (cudaEvent_t& event : copied) MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int step = 0; step < 6; ++step) {
    char* half = pinned + step % 2 * kBytes;
    MUST(cudaEventSynchronize(copied[step % 2]));
    std::memset(half, step, kBytes);
    MUST(cudaMemcpyAsync(spare, half, kBytes, kUp, user));
    MUST(cudaEventRecord(copied[step % 2], user));
  }
  finish();
  for (cudaEvent_t event : copied) MUST(cudaEventDestroy(event));

  hold(user);  // the bytes on either side change
  MUST(cudaMemcpyAsync(spare, pinned + 1, 61, kUp, user));
  pinned[0] = pinned[62] = 10;
  finish();

  hold(user);  // an earlier copy fills the source
  MUST(cudaMemsetAsync(spare, 11, kBytes, user));
  MUST(cudaMemcpyAsync(pinned, spare, kBytes, kDown, user));
  MUST(cudaMemcpyAsync(spare, pinned, kBytes, kUp, user));
  finish();

  hold(user);  // an earlier callback fills it
  const cudaHostFn_t fill = [](void* buffer) { std::memset(buffer, 12, kBytes); };
  MUST(cudaLaunchHostFunc(user, fill, pinned));
  MUST(cudaMemcpyAsync(spare, pinned, kBytes, kUp, user));
  finish();

  hold(user);  // a later callback refills it
  const cudaHostFn_t refill = [](void*) { std::memset(pinned, 13, kBytes); };
  MUST(cudaMemcpyAsync(spare, pinned, kBytes, kUp, user));
  MUST(cudaLaunchHostFunc(user, refill, nullptr));
  finish();

  MUST(cudaFreeHost(pinned));
}
