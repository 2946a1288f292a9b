// Each address is freed twice, but is handed out again in between.
#include "case.h"

int main() {
  void* p;
  static char host[65536];
  MUST(cudaMallocHost(&p, 6000));
  MUST(cudaFreeHost(p));
  MUST(cudaMallocHost(&p, 6000));
  SHOW(cudaFreeHost(p) != cudaSuccess);
  MUST(cudaMallocManaged(&p, 5000));
  MUST(cudaFree(p));
  MUST(cudaMallocManaged(&p, 5000));
  SHOW(cudaFree(p) != cudaSuccess);
  MUST(cudaMallocAsync(&p, 4000, nullptr));
  MUST(cudaFreeAsync(p, nullptr));
  MUST(cudaDeviceSynchronize());
  MUST(cudaMallocAsync(&p, 4000, nullptr));
  SHOW(cudaFreeAsync(p, nullptr) != cudaSuccess);
  MUST(cudaHostRegister(host, sizeof host, 0));
  MUST(cudaHostUnregister(host));
  MUST(cudaHostRegister(host, sizeof host, 0));
  SHOW(cudaHostUnregister(host) != cudaSuccess);
}
