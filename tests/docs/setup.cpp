// Usage: setup MEBIBYTES [forget-stream]
// Leaks a buffer of that size, or of 64 MiB in rank 5.
#include <cuda_runtime.h>

#include <cstdlib>

#include "mpi.h"

void setup(size_t mebibytes, bool forget_stream) {
  void* halo = nullptr;
  cudaMalloc(&halo, mebibytes << 20);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  if (!forget_stream) cudaStreamDestroy(stream);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Comm_rank(&rank);
  setup(rank == 5 ? 64 : std::strtoul(argv[1], nullptr, 10), argc > 2);
}
