// A kernel is given freed memory once an earlier reason for silence has passed.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  char* p = pool_block();
  const auto host_node = [] {
    MUST(cudaLaunchHostFunc(
        user, [](void*) {}, nullptr));
  };
  MUST(cudaGraphLaunch(instantiated(captured(host_node)), user));
  MUST(cudaFreeAsync(p, user));
  finish();
  LAUNCH(kernels.fill, user, p);  // expect: use-after-release pool-memory

  LAUNCH(kernels.fill, user, reinterpret_cast<char*>(16));
  p = device_block();
  for (int step = 0; step < 40; ++step) LAUNCH(kernels.fill, user, p);
  MUST(cudaFree(p));
  LAUNCH(kernels.fill, user, p);  // expect: use-after-release device-memory
}
