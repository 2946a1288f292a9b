// The importer destroys its event first, then the exporter.
#include "case.h"

int main() {
  Pipe down, up;
  cudaEvent_t event;
  if (fork() == 0) {
    MUST(cudaIpcOpenEventHandle(&event, down.receive<cudaIpcEventHandle_t>()));
    MUST(cudaEventDestroy(event));
    up.send(true);
    down.receive<bool>();
    std::exit(0);
  }
  cudaIpcEventHandle_t handle;
  MUST(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
  MUST(cudaIpcGetEventHandle(&handle, event));
  down.send(handle);
  up.receive<bool>();
  SHOW(cudaEventDestroy(event));
  down.send(true);
  wait(nullptr);
}
