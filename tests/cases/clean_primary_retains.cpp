// A release that is not the last leaves the primary context alive.
#include "case.h"

int main() {
  CUcontext context;
  CUdeviceptr p;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  MUST(cuMemAlloc(&p, 4096));
  MUST(cuDevicePrimaryCtxRelease(0));
  SHOW(cuMemFree(p) != CUDA_SUCCESS);
  MUST(cuDevicePrimaryCtxRelease(0));
}
