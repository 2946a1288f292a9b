// The pinned or registered source of each copy changes after the copy is waited for.
#include "../case.h"

#include "order_case.h"

int main() {
  const Fixture fixture;
  alignas(4096) static char registered[4096];
  char *device = device_block(MiB), *pinned;
  MUST(cudaMallocHost(&pinned, MiB));
  MUST(cudaHostRegister(registered, sizeof registered, 0));
  std::memset(pinned, 0, MiB);

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned + 1000, 61, kUp, user));
  let_go();
  MUST(cudaStreamSynchronize(user));
  pinned[1037] = 1;

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));
  MUST(cudaEventRecord(done, user));
  let_go();
  MUST(cudaEventSynchronize(done));
  pinned[0] = 2;

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));
  let_go();
  while (cudaStreamQuery(user) == cudaErrorNotReady) usleep(1000);
  pinned[MiB - 1] = 3;

  hold(user);
  MUST(cudaMemcpyAsync(device, pinned, MiB, kUp, user));
  finish();
  std::memset(pinned + MiB / 2, 4, MiB / 4);

  hold(user);
  MUST(cudaMemcpyAsync(device, registered, kBytes, kUp, user));
  finish();
  std::memset(registered, 5, kBytes);

  MUST(cudaHostUnregister(registered));
  MUST(cudaFreeHost(pinned));
  MUST(cudaFree(device));
}
