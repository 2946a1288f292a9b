// The regions of a layout describe the parts of one buffer.
// env: GPULEAK_POOLS=1
// needs: nvtx3/nvToolsExtMem.h
#include "nvtx_case.h"

int main() {
  Arena arena(NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT);
  arena.take(MiB);
}
