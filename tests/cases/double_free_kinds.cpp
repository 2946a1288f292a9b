// Pinned, managed and stream-ordered memory are freed twice, and a range is unregistered twice.
#include "case.h"

int main() {
  void* p;
  static char host[65536];
  MUST(cudaMallocHost(&p, 6000));
  MUST(cudaFreeHost(p));
  SHOW(cudaFreeHost(p) != cudaSuccess);  // expect: double-release pinned-memory bytes=6000
  MUST(cudaMallocManaged(&p, 5000));
  MUST(cudaFree(p));
  SHOW(cudaFree(p) != cudaSuccess);  // expect: double-release managed-memory bytes=5000
  MUST(cudaMallocAsync(&p, 4000, nullptr));
  MUST(cudaFreeAsync(p, nullptr));
  MUST(cudaDeviceSynchronize());
  SHOW(cudaFreeAsync(p, nullptr) != cudaSuccess);  // expect: double-release pool-memory bytes=4000
  MUST(cudaHostRegister(host, sizeof host, 0));
  MUST(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(host) != cudaSuccess);  // expect: double-release host-registration bytes=65536
}
