// One context kept until exit is no fault, but a new one on every step is.
#include "case.h"

int main() {
  CUcontext context;
  MUST(cuInit(0));
  for (int step = 0; step < 3; ++step) {
    MUST(cuCtxCreate(&context, nullptr, 0, 0));  // expect: leak context count=3
  }
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
}
