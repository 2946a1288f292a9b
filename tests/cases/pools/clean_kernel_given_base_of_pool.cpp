// A paged cache gives its kernels the pool's base, also when the first page has gone back.
// env: GPULEAK_POOLS=1
#include "../order/kernels.h"
#include "pool_case.h"

int main() {
  CUmodule module;
  CUfunction fill;
  const Slab slab;
  Pool pool(slab.memory);
  MUST(cuModuleLoadData(&module, kIdleKernels));
  MUST(cuModuleGetFunction(&fill, module, "_Z4fillPc"));
  char* pages[] = {pool.take(), pool.take(), pool.take(), pool.take()};
  pool.give(pages[0]);
  LAUNCH(fill, nullptr, pages[0]);
  MUST(cudaDeviceSynchronize());
  for (const int page : {1, 2, 3}) pool.give(pages[page]);
  MUST(cuModuleUnload(module));
}
