// Both CUDA calls end a parallel region.
// flags: -O2 -fopenmp -fno-exceptions
#include "../case.h"

#include <omp.h>

void* scratch[4];

int main() {
#pragma omp parallel num_threads(4)
  cudaMalloc(&scratch[omp_get_thread_num()], MiB);
#pragma omp parallel num_threads(4)
  cudaFree(scratch[omp_get_thread_num()]);
}
