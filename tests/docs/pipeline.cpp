// A constructor whose handles nothing destroys.
#include <cuda_runtime_api.h>

struct Pipeline {
  cudaStream_t compute, copy;
  cudaEvent_t ready[4];

  Pipeline() {
    cudaStreamCreate(&compute);
    cudaStreamCreate(&copy);
    for (cudaEvent_t& event : ready) cudaEventCreate(&event);
  }
};

int main() { delete new Pipeline; }
