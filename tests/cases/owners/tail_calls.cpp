// Functions that end in a call leave no frame at -O2, two of them in a row.
// flags: -O2 -fno-exceptions
#include "../case.h"

void* grid;
void* halo;

[[gnu::noinline]] void make_grid() { cudaMalloc(&grid, MiB); }  // expect: leak bytes=1048576

[[gnu::noinline]] void drop_halo() { cudaFree(halo); }  // expect: double-release

[[gnu::noinline]] void finish() {
  MUST(cudaFree(halo));
  drop_halo();
}

int main() {
  make_grid();
  MUST(cudaMalloc(&halo, 2 * MiB));
  finish();
  return 0;
}
