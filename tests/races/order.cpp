// Threads share streams, memory and a graph: they order one another's work, copy from pinned memory and run callbacks.
#include "order/kernels.h"
#include "order/order_case.h"
#include "work.h"

constexpr int kThreads = 4;
constexpr int kRounds = 60;

void hand_over(const Kernels& kernels, cudaStream_t stream, cudaEvent_t event) {
  char* p;
  MUST(cudaMallocAsync(&p, kBytes, stream));
  LAUNCH(kernels.fill, stream, p);
  LAUNCH(kernels.fill, stream, spare);
  MUST(cudaEventRecord(event, stream) || cudaStreamWaitEvent(owner, event) || cudaFreeAsync(p, owner));
}

void upload(cudaStream_t stream) {
  char *pinned, *device = device_block();
  MUST(cudaMallocHost(&pinned, kBytes));
  MUST(cudaMemcpyAsync(device, pinned, kBytes, kUp, stream) || cudaLaunchHostFunc(
                                                                   stream, [](void*) {}, nullptr));
  MUST(cudaStreamSynchronize(stream) || cudaFreeHost(pinned) || cudaFree(device));
}

int main() {
  const Fixture fixture;
  const Kernels kernels;
  cudaGraphExec_t exec = instantiated(captured([&] { LAUNCH(kernels.fill, user, spare); }));
  void* registered = std::malloc(kBytes);
  MUST(cudaHostRegister(registered, kBytes, 0));
  on_threads(kThreads, [&](int index) {
    MUST(cudaFree(nullptr));
    for (int round = 0; round < kRounds; ++round) {
      cudaStream_t stream;
      cudaEvent_t event;
      MUST(cudaStreamCreate(&stream) || cudaEventCreate(&event));
      hand_over(kernels, round % 3 == 0 ? cudaStreamPerThread : stream, event);
      upload(stream);
      LAUNCH(kernels.fill, nullptr, spare);
      if (index == 0) MUST(cudaGraphLaunch(exec, stream));
      MUST(cudaEventDestroy(event) || cudaStreamDestroy(stream));
    }
  });
  MUST(cudaHostUnregister(registered));
  std::free(registered);
  LOSE_MEMORY();  // expect: leak device-memory bytes=1000
}
