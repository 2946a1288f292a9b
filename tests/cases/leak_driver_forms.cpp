// The less common driver calls, each without its release.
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
  MUST(cuMemAllocPitch(&pitched, &pitch, 512, 3, 4));  // expect: leak device-memory bytes=1536
  MUST(cuMemAllocManaged(&managed, 5000, CU_MEM_ATTACH_GLOBAL));  // expect: leak managed-memory bytes=5000
  MUST(cuMemHostRegister(host, sizeof host, 0));  // expect: leak host-registration bytes=65536
  MUST(cuArrayCreate(&array, &shape));  // expect: leak array bytes=512
  MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));  // expect: leak event
  MUST(cuStreamCreateWithPriority(&stream, 0, -1));  // expect: leak stream
  MUST(cuMemAllocAsync(&ordered, 3000, stream));  // expect: leak pool-memory bytes=3000
}
