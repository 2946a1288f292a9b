// A region is still registered when its heap ends.
// env: GPULEAK_POOLS=1
// needs: nvtx3/nvToolsExtMem.h
#include "nvtx_case.h"

int main() {
  Arena arena;
  for (int model = 0; model < 10; ++model) {
    char* scratch = arena.take(MiB);
    char* rows = arena.take(MiB);  // expect: leak pool-piece count=10 bytes=10485760
    MUST(cudaMemcpy(rows, scratch, 64, cudaMemcpyDeviceToDevice));
    arena.give(scratch);
  }
}
