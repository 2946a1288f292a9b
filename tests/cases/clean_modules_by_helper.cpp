// Two modules, each loaded once and kept until exit, although one helper loads both.
#include "case.h"

[[gnu::noinline]] void load(CUmodule* module) { MUST(cuModuleLoadData(module, kModule)); }

int main() {
  CUmodule physics, chemistry;
  MUST(cudaFree(nullptr));
  load(&physics);
  load(&chemistry);
}
