// A module is loaded and unloaded on every step, and one more is kept until exit.
#include "case.h"

int main() {
  CUmodule module;
  MUST(cudaFree(nullptr));
  for (int step = 0; step < 5; ++step) {
    MUST(cuModuleLoadData(&module, kModule));
    MUST(cuModuleUnload(module));
  }
  MUST(cuModuleLoadData(&module, kModule));
}
