// The less obvious ways of ordering a free after another stream's use.
#include "../case.h"

#include "order_case.h"

std::atomic<bool> called;

template <class Wait>
void after(Wait wait) {
  char* p = pending_on(user);
  let_go();
  wait();
  MUST(cudaFreeAsync(p, owner));
  finish();
}

int main() {
  const Fixture fixture;
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  alignas(4096) static char registered[4096];
  char *plain = device_block(), *managed, *pinned, pageable[64];
  cudaArray_t array;
  cudaEvent_t start;
  MUST(cudaMallocManaged(&managed, kBytes));
  MUST(cudaMallocHost(&pinned, kBytes));
  MUST(cudaHostRegister(registered, sizeof registered, 0));
  MUST(cudaMallocArray(&array, &format, 32, 32));
  MUST(cudaEventCreate(&start));
  MUST(cudaEventRecord(start, user));

  after([] { MUST(cudaEventRecord(done, user) || cudaEventSynchronize(done)); });
  after([&] {
    float milliseconds;
    MUST(cudaEventRecord(done, user));
    while (cudaEventElapsedTime(&milliseconds, start, done) == cudaErrorNotReady) usleep(1000);
  });
  after([&] { MUST(cudaMemcpyAsync(pageable, spare, sizeof pageable, kDown, user)); });
  after([&] { MUST(cudaFree(plain)); });
  after([&] { MUST(cudaFree(managed)); });
  after([&] { MUST(cudaFreeHost(pinned)); });
  after([&] { MUST(cudaHostUnregister(registered)); });
  after([&] { MUST(cudaFreeArray(array)); });
  after([] {
    const cudaStreamCallback_t announce = [](cudaStream_t, cudaError_t, void*) { called = true; };
    MUST(cudaStreamAddCallback(user, announce, nullptr, 0));
    while (!called) usleep(1000);
  });
  MUST(cudaEventDestroy(start));

  char* p = pool_block();  // the work is captured, and never launched
  captured([&] { MUST(cudaMemsetAsync(p, 0, kBytes, user)); });
  MUST(cudaFreeAsync(p, owner));

  p = pool_block();  // by a graph's event-record node
  cudaGraphExec_t exec = instantiated(captured([&] {
    MUST(cudaMemsetAsync(p, 0, kBytes, user));
    MUST(cudaEventRecordWithFlags(done, user, cudaEventRecordExternal));
  }));
  MUST(cudaGraphLaunch(exec, user));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));
  finish();

  exec = instantiated(captured([] { MUST(cudaStreamWaitEvent(user, done, cudaEventWaitExternal)); }));
  after([&] { MUST(cudaEventRecord(done, user) || cudaGraphLaunch(exec, owner)); });  // by its event-wait node

  p = pool_block();  // by its host node
  called = false;
  exec = instantiated(captured([&] {
    const cudaHostFn_t announce = [](void*) { called = true; };
    MUST(cudaMemsetAsync(p, 0, kBytes, user));
    MUST(cudaLaunchHostFunc(user, announce, nullptr));
  }));
  MUST(cudaGraphLaunch(exec, user));
  while (!called) usleep(1000);
  MUST(cudaFreeAsync(p, owner));

  MUST(cudaMemset(spare, 0, kBytes));
  finish();
  after([] {
    const auto flag = reinterpret_cast<CUdeviceptr>(spare);
    MUST(cuStreamWriteValue32(user, flag, 1, 0));
    MUST(cuStreamWaitValue32(owner, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  });
}
