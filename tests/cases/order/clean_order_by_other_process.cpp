// Another process waits for each use through an interprocess event, and answers by a pipe or by a second event.
#include "../case.h"

#include "order_case.h"

int main() {
  Pipe down, up;
  cudaEvent_t used, answered;
  if (fork() == 0) {
    for (cudaEvent_t* event : {&used, &answered})
      MUST(cudaIpcOpenEventHandle(event, down.receive<cudaIpcEventHandle_t>()));
    down.receive<bool>();
    MUST(cudaEventSynchronize(used));
    up.send(true);
    down.receive<bool>();
    MUST(cudaStreamWaitEvent(nullptr, used));
    MUST(cudaEventRecord(answered, nullptr));
    up.send(true);
    down.receive<bool>();
    for (cudaEvent_t event : {used, answered}) MUST(cudaEventDestroy(event));
    std::exit(0);
  }
  const Fixture fixture;
  for (cudaEvent_t* event : {&used, &answered}) {
    cudaIpcEventHandle_t handle;
    MUST(cudaEventCreateWithFlags(event, cudaEventInterprocess | cudaEventDisableTiming));
    MUST(cudaIpcGetEventHandle(&handle, *event));
    down.send(handle);
  }

  for (bool by_event : {false, true}) {
    char* p = pool_block();
    MUST(cudaMemsetAsync(p, 0, kBytes, user));
    MUST(cudaEventRecord(used, user));
    down.send(true);
    up.receive<bool>();
    if (by_event) MUST(cudaStreamWaitEvent(owner, answered));
    MUST(cudaFreeAsync(p, owner));
    finish();
  }

  down.send(true);
  wait(nullptr);
  for (cudaEvent_t event : {used, answered}) MUST(cudaEventDestroy(event));
}
