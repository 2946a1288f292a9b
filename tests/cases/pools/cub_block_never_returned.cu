// The block never goes back to the cache.
#include "../case.h"

#include <cub/util_allocator.cuh>

cub::CachingDeviceAllocator cache(true);

int main() {
  void* p;
  MUST(cache.DeviceAllocate(&p, 4096));  // expect: leak device-memory bytes=4096
}
