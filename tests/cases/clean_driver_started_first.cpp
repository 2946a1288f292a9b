// The driver starts before the static object is made, so it outlives the object, and so does the runtime.
#include "case.h"

const CUresult started = cuInit(0);

struct Buffer {
  void* device = nullptr;
  ~Buffer() { SHOW(cudaFree(device)); }
} buffer;

int main() { MUST(cudaMalloc(&buffer.device, 4096)); }
