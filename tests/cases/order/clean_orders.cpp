// Each way of ordering a free after another stream's use. The use is always still queued when the host goes on.
#include "../case.h"

cudaStream_t owner, user;
cudaEvent_t done;

void earlier_work(void*) { usleep(30000); }

void* used_on(cudaStream_t stream, cudaStream_t maker = owner) {
  void* p;
  MUST(cudaMallocAsync(&p, 4096, maker));
  MUST(cudaStreamSynchronize(maker));
  MUST(cudaLaunchHostFunc(stream, earlier_work, nullptr));
  MUST(cudaMemsetAsync(p, 0, 4096, stream));
  return p;
}

int main() {
  cudaStream_t third, blocking;
  for (cudaStream_t* stream : {&owner, &user, &third}) MUST(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  MUST(cudaStreamCreate(&blocking));
  MUST(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));

  void* p = used_on(user);  // on the stream that used it
  MUST(cudaFreeAsync(p, user));

  p = used_on(user);  // through two events and a third stream
  MUST(cudaEventRecord(done, user));
  MUST(cudaStreamWaitEvent(third, done));
  MUST(cudaEventRecord(done, third));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));

  p = used_on(user);  // by polling an event
  MUST(cudaEventRecord(done, user));
  while (cudaEventQuery(done) == cudaErrorNotReady) usleep(1000);
  MUST(cudaFreeAsync(p, owner));

  p = used_on(user);  // by polling the stream
  while (cudaStreamQuery(user) == cudaErrorNotReady) usleep(1000);
  MUST(cudaFree(p));

  p = used_on(user);  // by a callback that has run
  static volatile bool called;
  const cudaHostFn_t announce = [](void*) { called = true; };
  MUST(cudaLaunchHostFunc(user, announce, nullptr));
  while (!called) usleep(1000);
  MUST(cudaFreeAsync(p, owner));

  p = used_on(blocking);  // the legacy stream waits for blocking streams
  MUST(cudaFreeAsync(p, cudaStreamLegacy));

  char host[64];
  p = used_on(blocking);  // so does a blocking copy
  MUST(cudaMemcpy(host, p, sizeof host, cudaMemcpyDeviceToHost));
  MUST(cudaFree(p));

  MUST(cudaMalloc(&p, 4096));  // cudaFree of cudaMalloc's memory waits for the device
  MUST(cudaLaunchHostFunc(user, earlier_work, nullptr));
  MUST(cudaMemsetAsync(p, 0, 4096, user));
  MUST(cudaFree(p));

  MUST(cudaDeviceSynchronize());
  MUST(cudaEventDestroy(done));
  for (cudaStream_t stream : {owner, user, third, blocking}) MUST(cudaStreamDestroy(stream));
}
