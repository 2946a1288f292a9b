// A context is made and destroyed on every step, and one more is kept until exit.
#include "case.h"

int main() {
  CUcontext context;
  MUST(cuInit(0));
  for (int step = 0; step < 3; ++step) {
    MUST(cuCtxCreate(&context, nullptr, 0, 0));
    MUST(cuCtxDestroy(context));
  }
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
}
