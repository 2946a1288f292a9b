// A member of a kernel's struct has always been null or live, and then names freed memory or is freed too early.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  char* p = device_block();
  Batch batch{2, {p, spare}};
  const Batch without{2, {nullptr, spare}};
  for (int step = 0; step < 40; ++step) LAUNCH(kernels.scale, user, step % 4 ? batch : without);
  MUST(cudaFree(p));
  LAUNCH(kernels.scale, user, batch);  // expect: use-after-release device-memory severity=warning

  batch.items[0] = p = pool_block();
  for (int step = 0; step < 40; ++step) LAUNCH(kernels.shift, user, batch);
  finish();
  hold(user);
  LAUNCH(kernels.shift, user, batch);
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory severity=warning
  finish();
}
