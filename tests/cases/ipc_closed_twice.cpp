// A mapping that was opened once is closed twice.
#include "case.h"

int main() {
  Pipe down;
  void* p;
  if (fork() == 0) {
    MUST(cudaIpcOpenMemHandle(&p, down.receive<cudaIpcMemHandle_t>(), cudaIpcMemLazyEnablePeerAccess));
    SHOW(cudaIpcCloseMemHandle(p));
    SHOW(cudaIpcCloseMemHandle(p));  // expect: double-release ipc-mapping
    std::exit(0);
  }
  cudaIpcMemHandle_t handle;
  MUST(cudaMalloc(&p, 2 * MiB));
  MUST(cudaIpcGetMemHandle(&handle, p));
  down.send(handle);
  wait(nullptr);
  MUST(cudaFree(p));
}
