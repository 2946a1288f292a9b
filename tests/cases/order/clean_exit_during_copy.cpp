// The program ends with a copy from a singleton's pinned memory that it never waited for.
#include "../case.h"

struct Buffers {
  Buffers() { MUST(cudaMallocHost(&host, 8 * MiB) || cudaMalloc(&device, 8 * MiB)); }
  void *host, *device;
};

int main() {
  static const Buffers buffers;
  MUST(cudaMemcpyAsync(buffers.device, buffers.host, 8 * MiB, cudaMemcpyHostToDevice, nullptr));
}
