// Each kind of memory is given to a kernel, a copy or a memset, and then freed.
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

  LAUNCH(fill, user, plain + 1000);
  LAUNCH(fill, user, managed);
  LAUNCH(fill, user, pinned);
  LAUNCH(fill, user, pooled);
  LAUNCH(fill, user, range.start);
  LAUNCH(from_library, user, other);

  MUST(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, user, nullptr, extra));
  MUST(cuLaunchKernelEx(&config, fill, arguments, nullptr));

  MUST(cudaMemsetAsync(cleared, 0, kBytes, user));
  MUST(cudaMemcpyAsync(spare, copied, kBytes, kAcross, user));

  for (char* p : {plain, packed, configured, other, managed}) MUST(cudaFree(p));
  MUST(cudaFreeHost(pinned));
  MUST(cuMemUnmap(range.start, range.bytes));
  for (char* p : {pooled, cleared, copied}) MUST(cudaFreeAsync(p, user));
  finish();
}
