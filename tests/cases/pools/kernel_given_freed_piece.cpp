// A kernel is given a page that has gone back.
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
  pool.give(pages[1]);
  LAUNCH(fill, nullptr, pages[1]);  // expect: use-after-release pool-piece
  MUST(cudaDeviceSynchronize());
  for (const int page : {0, 2, 3}) pool.give(pages[page]);
  MUST(cuModuleUnload(module));
}
