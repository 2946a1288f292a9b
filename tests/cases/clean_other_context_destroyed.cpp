// Memory is freed after another context was destroyed, and with none current.
#include "case.h"

int main() {
  CUcontext first, second;
  CUdeviceptr p;
  MUST(cuInit(0));
  MUST(cuCtxCreate(&first, nullptr, 0, 0));
  MUST(cuMemAlloc(&p, 4096));
  MUST(cuCtxCreate(&second, nullptr, 0, 0));
  MUST(cuCtxDestroy(second));
  MUST(cuCtxSetCurrent(nullptr));
  SHOW(cuMemFree(p));
  MUST(cuCtxDestroy(first));
}
