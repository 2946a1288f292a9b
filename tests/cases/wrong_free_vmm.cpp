// Mapped virtual memory and registered memory are given to the wrong calls, then to the right ones.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  const CUmemAllocationProp prop = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &prop, 0));
  MUST(cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0));
  SHOW(cuMemFree(range));  // expect: mismatched-release vmm-mapping
  MUST(cuMemUnmap(range, 2 * MiB));
  MUST(cuMemAddressFree(range, 2 * MiB));
  MUST(cuMemRelease(handle));
  static char host[65536];
  MUST(cudaHostRegister(host, sizeof host, 0));
  SHOW(cudaFreeHost(host));  // expect: mismatched-release host-registration bytes=65536
  SHOW(cudaHostUnregister(host));
}
