// Pinned and registered memory die with their context, even when they are portable.
#include "case.h"

int main() {
  void* pinned;
  static char host[65536];
  MUST(cudaHostAlloc(&pinned, 6000, cudaHostAllocPortable));
  MUST(cudaHostRegister(host, sizeof host, cudaHostRegisterPortable));
  MUST(cudaDeviceReset());
  SHOW(cudaFreeHost(pinned) != cudaSuccess);  // expect: release-after-context-destroyed pinned-memory bytes=6000
  SHOW(cudaHostUnregister(host) != cudaSuccess);  // expect: release-after-context-destroyed host-registration bytes=65536
}
