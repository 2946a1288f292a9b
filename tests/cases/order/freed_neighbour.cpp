// A kernel's output is freed, and begins just where its input ends.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  char *first = device_block(), *second = device_block();
  if (second != first + kBytes) start_again();
  MUST(cudaFree(second));
  LAUNCH(kernels.copy, user, first, second);  // expect: use-after-release device-memory
  MUST(cudaFree(first));

  first = pool_block();
  second = pool_block();
  if (second != first + kBytes) start_again();
  hold(user);
  LAUNCH(kernels.copy, user, first, second);
  MUST(cudaFreeAsync(second, owner));  // expect: freed-in-flight pool-memory
  MUST(cudaFreeAsync(first, user));
  finish();
}
