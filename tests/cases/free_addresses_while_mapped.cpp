// Addresses cannot be freed while they are mapped; the error goes unchecked and they stay.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0));
  SHOW(cuMemAddressFree(range, 2 * MiB));  // expect: failed-release vmm-reservation bytes=2097152
  SHOW(cuMemUnmap(range, 2 * MiB));
  SHOW(cuMemRelease(handle));
}
