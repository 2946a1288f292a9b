// Pinned and registered memory are given back before a reset.
#include "case.h"

int main() {
  void* pinned;
  static char host[65536];
  MUST(cudaHostAlloc(&pinned, 6000, cudaHostAllocPortable));
  MUST(cudaHostRegister(host, sizeof host, cudaHostRegisterPortable));
  SHOW(cudaFreeHost(pinned) != cudaSuccess);
  SHOW(cudaHostUnregister(host) != cudaSuccess);
  MUST(cudaDeviceReset());
}
