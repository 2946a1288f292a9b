// A correct program that is stopped before its frees, as a debugger or a batch system would stop it. It has no leak.
#include <cuda_runtime.h>

#include <csignal>

int main() {
  constexpr size_t kBytes = 4 << 20;
  float* state;
  if (cudaMallocManaged(&state, kBytes) != cudaSuccess) return 1;
  for (int step = 0; step < 1000; ++step) {
    cudaMemset(state, 0, 4096);
    if (step == 10) std::raise(SIGTERM);  // stands for the signal from outside
  }
  cudaFree(state);
}
