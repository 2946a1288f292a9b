// The last release of a primary context destroys it, and the memory in it.
#include "case.h"

int main() {
  CUcontext context;
  CUdeviceptr p;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  MUST(cuMemAlloc(&p, 4096));
  MUST(cuDevicePrimaryCtxRelease(0));
  SHOW(cuMemFree(p) != CUDA_SUCCESS);  // expect: release-after-context-destroyed device-memory bytes=4096
}
