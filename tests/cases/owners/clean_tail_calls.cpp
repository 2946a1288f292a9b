// Functions that end in a call leave no frame at -O2, two of them in a row.
// flags: -O2 -fno-exceptions
#include "../case.h"

void* grid;
void* halo;

[[gnu::noinline]] void make_grid() { cudaMalloc(&grid, MiB); }

[[gnu::noinline]] void drop_halo() { cudaFree(halo); }

[[gnu::noinline]] void finish() {
  MUST(cudaFree(grid));
  drop_halo();
}

int main() {
  make_grid();
  MUST(cudaMalloc(&halo, 2 * MiB));
  finish();
  return 0;
}
