// A member of a kernel's struct is always null or live, and is freed in order.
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
  batch.items[0] = nullptr;
  LAUNCH(kernels.scale, user, batch);

  batch.items[0] = p = pool_block();
  for (int step = 0; step < 40; ++step) LAUNCH(kernels.shift, user, batch);
  finish();
  hold(user);
  LAUNCH(kernels.shift, user, batch);
  order(user, owner);
  MUST(cudaFreeAsync(p, owner));
  finish();
}
