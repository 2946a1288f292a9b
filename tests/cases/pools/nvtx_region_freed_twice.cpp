// A region is released by its handle, and then by its address.
// env: GPULEAK_POOLS=1
// needs: nvtx3/nvToolsExtMem.h
#include "nvtx_case.h"

int main() {
  Arena arena;
  nvtxMemRegionHandle_t handle = nullptr;
  char* p = arena.take(MiB, &handle);
  arena.give(handle, NVTX_MEM_REGION_REF_TYPE_HANDLE);
  arena.give(p);  // expect: double-release pool-piece
}
