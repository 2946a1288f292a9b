// The block goes back to a cache that skips its clean-up.
#include "../case.h"

#include <cub/util_allocator.cuh>

cub::CachingDeviceAllocator cache(true);

int main() {
  void* p;
  MUST(cache.DeviceAllocate(&p, 4096));
  MUST(cache.DeviceFree(p));
}
