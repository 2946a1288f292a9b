// Calls that fail because a library probes for a feature or a kind of pointer.
#include "case.h"

int main() {
  MUST(cudaFree(nullptr));
  int on_the_stack;
  CUmemGenericAllocationHandle handle;
  CUmemAllocationProp prop = pinned_on_device_0();
  prop.requestedHandleTypes = CU_MEM_HANDLE_TYPE_FABRIC;
  if (cuMemCreate(&handle, 2 * MiB, &prop, 0) == CUDA_SUCCESS) MUST(cuMemRelease(handle));
  SHOW(cuMemRetainAllocationHandle(&handle, &on_the_stack));
  void* none;
  SHOW(cudaMallocHost(&none, 0));
  SHOW(cudaMallocAsync(&none, 0, nullptr));
}
