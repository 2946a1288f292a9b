// The end of a kernel's range is also the start of a neighbour that is freed.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  char *first = device_block(), *second = device_block();
  if (second != first + kBytes) start_again();
  MUST(cudaFree(second));
  LAUNCH(kernels.clear, user, first, first + kBytes);
  MUST(cudaFree(first));

  first = pool_block();
  second = pool_block();
  if (second != first + kBytes) start_again();
  hold(user);
  LAUNCH(kernels.clear, user, first, first + kBytes);
  MUST(cudaFreeAsync(second, owner));
  MUST(cudaFreeAsync(first, user));
  finish();
}
