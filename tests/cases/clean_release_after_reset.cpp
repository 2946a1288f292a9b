// A retain survives a reset, so its release is still owed.
#include "case.h"

int main() {
  CUcontext context;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuDevicePrimaryCtxReset(0));
  SHOW(cuDevicePrimaryCtxRelease(0));
}
