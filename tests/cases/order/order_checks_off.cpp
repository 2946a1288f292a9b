// With the ordering checks turned off, none of these faults is a finding.
// env: GPULEAK_ORDER=0
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  MUST(cudaFreeAsync(pending_on(user), owner));
  finish();

  char* p = device_block();
  const cudaGraphExec_t exec = instantiated(captured([&] { LAUNCH(kernels.fill, user, p); }));
  MUST(cudaFree(p));
  LAUNCH(kernels.fill, user, p);
  MUST(cudaGraphLaunch(exec, user));

  void* host = std::calloc(1, kBytes);
  MUST(cudaHostRegister(host, kBytes, 0));
  hold(user);
  MUST(cudaMemcpyAsync(spare, host, kBytes, kUp, user));
  std::memset(host, 1, kBytes);
  finish();
  std::free(host);
  MUST(cudaHostUnregister(host));
}
