// A leak has its region's latest size.
// env: GPULEAK_POOLS=1
// needs: nvtx3/nvToolsExtMem.h
#include "nvtx_case.h"

int main() {
  Arena arena;
  char* p = arena.take(MiB);  // expect: leak pool-piece bytes=3145728
  arena.resize(p, 3 * MiB);
}
