// The same object as in shutdown_loop, constructed after CUDA started and so destroyed in time.
#include "case.h"

struct Buffers {
  void* device[3] = {};
  cudaStream_t stream = nullptr;
  ~Buffers() {
    SHOW(cudaDeviceSynchronize());
    for (void* p : device) SHOW(cudaFree(p));
    SHOW(cudaStreamDestroy(stream));
  }
};

int main() {
  MUST(cudaFree(nullptr));
  static Buffers buffers;
  MUST(cudaStreamCreate(&buffers.stream));
  for (void*& p : buffers.device) MUST(cudaMalloc(&p, 4096));
}
