// A static object waits and frees in a loop after the runtime has unloaded: every call is counted.
#include "case.h"

struct Buffers {
  void* device[3] = {};
  cudaStream_t stream = nullptr;
  ~Buffers() {
    SHOW(cudaDeviceSynchronize());  // expect: call-after-shutdown
    for (void* p : device) SHOW(cudaFree(p));  // expect: call-after-shutdown device-memory count=3 bytes=12288
    SHOW(cudaStreamDestroy(stream));  // expect: call-after-shutdown stream
  }
} buffers;

int main() {
  MUST(cudaStreamCreate(&buffers.stream));
  for (void*& p : buffers.device) MUST(cudaMalloc(&p, 4096));
}
