// The handle is released, but its mapping and the addresses stay.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));  // expect: leak vmm-reservation bytes=2097152
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0));  // expect: leak vmm-mapping bytes=2097152
  MUST(cuMemRelease(handle));
}
