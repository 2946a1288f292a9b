// A reset releases all of a heap's regions.
// env: GPULEAK_POOLS=1
// needs: nvtx3/nvToolsExtMem.h
#include "nvtx_case.h"

int main() {
  Arena arena;
  for (int model = 0; model < 10; ++model) {
    char* scratch = arena.take(MiB);
    char* rows = arena.take(MiB);
    MUST(cudaMemcpy(rows, scratch, 64, cudaMemcpyDeviceToDevice));
    arena.give(scratch);
  }
  arena.reset();
}
