// The less common driver calls, each with its release.
#include "case.h"

int main() {
  CUcontext context;
  CUdeviceptr pitched, managed, ordered;
  CUarray array;
  CUevent event;
  CUstream stream;
  size_t pitch;
  static char host[65536];
  const CUDA_ARRAY_DESCRIPTOR shape{16, 16, CU_AD_FORMAT_UNSIGNED_INT8, 2};
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  MUST(cuMemAllocPitch(&pitched, &pitch, 512, 3, 4));
  MUST(cuMemAllocManaged(&managed, 5000, CU_MEM_ATTACH_GLOBAL));
  MUST(cuMemHostRegister(host, sizeof host, 0));
  MUST(cuArrayCreate(&array, &shape));
  MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  MUST(cuStreamCreateWithPriority(&stream, 0, -1));
  MUST(cuMemAllocAsync(&ordered, 3000, stream));
  MUST(cuMemFreeAsync(ordered, stream));
  MUST(cuStreamDestroy(stream));
  MUST(cuEventDestroy(event));
  MUST(cuArrayDestroy(array));
  MUST(cuMemHostUnregister(host));
  MUST(cuMemFree(managed));
  MUST(cuMemFree(pitched));
}
