// A handle to physical memory is released twice.
// outcome: undefined
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemRelease(handle));
  SHOW(cuMemRelease(handle));  // expect: double-release vmm-allocation bytes=2097152
}
