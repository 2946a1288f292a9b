// A buffer of two mappings shrinks by one, with no wait for the memset of both.
#include "../case.h"

#include "order_case.h"

int main() {
  constexpr size_t kPart = 2 * MiB;
  const Fixture fixture;
  const CUmemAllocationProp prop = pinned_on_device_0();
  const CUmemAccessDesc access{prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr buffer;
  MUST(cuMemAddressReserve(&buffer, 2 * kPart, 0, 0, 0));
  for (const CUdeviceptr part : {buffer, buffer + kPart}) {
    CUmemGenericAllocationHandle memory;
    MUST(cuMemCreate(&memory, kPart, &prop, 0) || cuMemMap(part, kPart, 0, memory, 0) || cuMemRelease(memory));
  }
  MUST(cuMemSetAccess(buffer, 2 * kPart, &access, 1));

  MUST(cuMemsetD32Async(buffer, 0, 2 * kPart / 4, user));
  usleep(500000);                           // so that the GPU never meets the unmapped part
  MUST(cuMemUnmap(buffer + kPart, kPart));  // expect: freed-in-flight vmm-mapping severity=warning
  finish();
  MUST(cuMemUnmap(buffer, kPart) || cuMemAddressFree(buffer, 2 * kPart));
}
