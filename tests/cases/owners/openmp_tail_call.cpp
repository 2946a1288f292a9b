// The CUDA call ends a parallel region, so at -O2 no frame of the program is left under libgomp's.
// flags: -O2 -fopenmp -fno-exceptions
#include "../case.h"

#include <omp.h>

void* scratch[4];

int main() {
#pragma omp parallel num_threads(4)
  cudaMalloc(&scratch[omp_get_thread_num()], MiB);  // expect: leak count=4 owner=application
}
