// Each kind of memory is freed and then given to a kernel, a copy or a memset.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;
  const LibraryKernel from_library(kIdleKernels, "_Z4fillPc");
  const Range range;
  char *plain = device_block(), *packed = device_block(), *configured = device_block(), *other = device_block();
  char *pooled = pool_block(), *cleared = pool_block(), *copied = pool_block(), *managed, *pinned;
  MUST(cudaMallocManaged(&managed, kBytes));
  MUST(cudaMallocHost(&pinned, kBytes));
  size_t size = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  void* arguments[] = {&configured};
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, user, nullptr, 0};
  const CUfunction fill = kernels.fill;

  for (char* p : {plain, packed, configured, other, managed}) MUST(cudaFree(p));
  MUST(cudaFreeHost(pinned));
  MUST(cuMemUnmap(range.start, range.bytes));
  for (char* p : {pooled, cleared, copied}) MUST(cudaFreeAsync(p, user));

  LAUNCH(fill, user, plain + 1000);   // expect: use-after-release device-memory bytes=4096
  LAUNCH(fill, user, managed);        // expect: use-after-release managed-memory
  LAUNCH(fill, user, pinned);         // expect: use-after-release pinned-memory
  LAUNCH(fill, user, pooled);         // expect: use-after-release pool-memory
  LAUNCH(fill, user, range.start);    // expect: use-after-release vmm-mapping
  LAUNCH(from_library, user, other);  // expect: use-after-release device-memory

  MUST(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, user, nullptr, extra));  // expect: use-after-release device-memory
  MUST(cuLaunchKernelEx(&config, fill, arguments, nullptr));              // expect: use-after-release device-memory

  // These are faults whether or not the driver refuses them.
  cudaMemsetAsync(cleared, 0, kBytes, user);              // expect: use-after-release pool-memory
  cudaMemcpyAsync(spare, copied, kBytes, kAcross, user);  // expect: use-after-release pool-memory
  finish();
}
