// Memory is freed after its own context was destroyed.
#include "case.h"

int main() {
  CUcontext first, second;
  CUdeviceptr p;
  MUST(cuInit(0));
  MUST(cuCtxCreate(&first, nullptr, 0, 0));
  MUST(cuCtxCreate(&second, nullptr, 0, 0));
  MUST(cuMemAlloc(&p, 4096));
  MUST(cuCtxDestroy(second));
  SHOW(cuMemFree(p));  // expect: release-after-context-destroyed device-memory bytes=4096
  MUST(cuCtxDestroy(first));
}
