// A second caller keeps the block. That cannot be seen, and the first is not to blame.
#include "../case.h"

#include <cub/util_allocator.cuh>

cub::CachingDeviceAllocator cache(true);

int main() {
  void* p;
  MUST(cache.DeviceAllocate(&p, 4096));
  MUST(cache.DeviceFree(p));
  MUST(cache.DeviceAllocate(&p, 4096));
}
