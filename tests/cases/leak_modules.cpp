// One module kept until exit is no fault, but a new one on every step is.
#include "case.h"

int main() {
  CUmodule module;
  MUST(cudaFree(nullptr));
  for (int step = 0; step < 5; ++step) {
    MUST(cuModuleLoadData(&module, kModule));  // expect: leak module count=5
  }
  MUST(cuModuleLoadData(&module, kModule));
}
