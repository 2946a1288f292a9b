// Stands in for a CUDA-aware MPI library: its first transfer makes a staging buffer, which it keeps.
#include "mpi.h"

#include <cuda.h>

#include <cstdlib>

void MPI_Comm_rank(int* rank) {
  const char* text = std::getenv("PMI_RANK");
  *rank = text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 0;
}

void MPI_Irecv(void* buffer) {
  static CUdeviceptr staging = 0;
  if (staging == 0) cuMemAlloc(&staging, 2 << 20);
  cuMemcpyDtoD(reinterpret_cast<CUdeviceptr>(buffer), staging, 1024);
}
