// A handle is retained through its mapping after its release, and released again.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle, retained;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0));
  MUST(cuMemRelease(handle));
  MUST(cuMemRetainAllocationHandle(&retained, reinterpret_cast<void*>(range + 4096)));
  MUST(cuMemUnmap(range, 2 * MiB));
  SHOW(cuMemRelease(retained));
  MUST(cuMemAddressFree(range, 2 * MiB));
}
