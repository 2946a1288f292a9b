// The pinned or registered source of each copy changes before the copy is waited for.
// only: native
#include "../case.h"

#include "order_case.h"

// What a callback leaves may be its own doing, so a change is seen only at a call that comes before its end.
void let_go_after_a_query() {
  MUST(cudaStreamQuery(user) != cudaErrorNotReady);
  let_go();
}

int main() {
  const Fixture fixture;
  alignas(4096) static char registered[4096];
  char *device = device_block(MiB), *pinned;
  MUST(cudaMallocHost(&pinned, MiB));
  MUST(cudaHostRegister(registered, sizeof registered, 0));
  std::memset(pinned, 0, MiB);

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned + 1000, 61, kUp, user));  // expect: changed-in-flight pinned-memory
  pinned[1037] = 1;
  let_go_after_a_query();
  MUST(cudaStreamSynchronize(user));

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));  // expect: changed-in-flight pinned-memory
  MUST(cudaEventRecord(done, user));
  pinned[0] = 2;
  let_go_after_a_query();
  MUST(cudaEventSynchronize(done));

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));  // expect: changed-in-flight pinned-memory
  pinned[MiB - 1] = 3;
  let_go_after_a_query();
  while (cudaStreamQuery(user) == cudaErrorNotReady) usleep(1000);

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));  // expect: changed-in-flight pinned-memory
  std::memset(pinned + MiB / 2, 4, MiB / 4);
  let_go_after_a_query();
  finish();

  hold(user);
  MUST(cudaMemcpyAsync(device, registered, kBytes, kUp, user));  // expect: changed-in-flight host-registration
  std::memset(registered, 5, kBytes);
  let_go_after_a_query();
  finish();

  MUST(cudaHostUnregister(registered));
  MUST(cudaFreeHost(pinned));
  MUST(cudaFree(device));
}
