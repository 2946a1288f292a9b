// A mapping, its memory and its addresses survive a reset, and a second unmap is harmless.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0));
  MUST(cudaDeviceReset());
  MUST(cudaFree(nullptr));
  SHOW(cuMemUnmap(range, 2 * MiB));
  SHOW(cuMemUnmap(range, 2 * MiB));
  SHOW(cuMemRelease(handle));
  SHOW(cuMemAddressFree(range, 2 * MiB));
}
