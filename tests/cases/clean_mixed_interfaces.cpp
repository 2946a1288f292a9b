// What the runtime acquires the driver may release, and the other way round.
#include "case.h"

int main() {
  void *p, *pinned;
  CUdeviceptr address;
  cudaStream_t stream;
  CUevent event;
  MUST(cudaMalloc(&p, 4096));
  SHOW(cuMemFree(reinterpret_cast<CUdeviceptr>(p)));
  MUST(cuMemAlloc(&address, 4096));
  SHOW(cudaFree(reinterpret_cast<void*>(address)));
  MUST(cuMemAllocHost(&pinned, 4096));
  SHOW(cudaFreeHost(pinned));
  MUST(cudaStreamCreate(&stream));
  MUST(cuEventCreate(&event, 0));
  MUST(cudaEventRecord(event, stream));
  SHOW(cudaEventDestroy(event));
  SHOW(cuStreamDestroy(stream));
}
