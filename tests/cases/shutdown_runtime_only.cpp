// The driver started first, so it outlives the runtime, whose shutdown then takes the context with it.
#include "case.h"

const CUresult started = cuInit(0);

struct Buffer {
  void* device = nullptr;
  ~Buffer() {
    SHOW(cudaFree(device));  // expect: call-after-shutdown device-memory bytes=4096
  }
} buffer;

int main() { MUST(cudaMalloc(&buffer.device, 4096)); }
