// What the programs do on each thread. It goes through the hooks for every family of resource.
#pragma once
#include <functional>
#include <thread>
#include <vector>

#include "case.h"

// One finding in each program shows that the preload was recording.
#define LOSE_MEMORY()              \
  do {                             \
    void* lost;                    \
    MUST(cudaMalloc(&lost, 1000)); \
  } while (0)

inline void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
}

inline void use_memory() {
  void *device, *pinned, *managed;
  MUST(cudaMalloc(&device, 256) || cudaMallocHost(&pinned, 256) || cudaMallocManaged(&managed, 256));
  MUST(cudaMemcpy(device, pinned, 256, cudaMemcpyHostToDevice));
  MUST(cudaFree(device) || cudaFreeHost(pinned) || cudaFree(managed));
}

inline void use_stream() {
  cudaStream_t stream;
  cudaEvent_t event;
  void* pooled;
  MUST(cudaStreamCreate(&stream) || cudaEventCreate(&event) || cudaMallocAsync(&pooled, 256, stream));
  MUST(cudaMemsetAsync(pooled, 0, 256, stream) || cudaEventRecord(event, stream) || cudaFreeAsync(pooled, stream));
  MUST(cudaStreamSynchronize(stream) || cudaEventDestroy(event) || cudaStreamDestroy(stream));
}

inline void use_registration() {
  void* pages = mmap(nullptr, MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(cudaHostRegister(pages, MiB, 0) || cudaHostUnregister(pages) || munmap(pages, MiB));
}

inline void use_mapping() {
  const CUmemAllocationProp properties = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &properties, 0) || cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0) || cuMemRelease(handle));
  MUST(cuMemUnmap(range, 2 * MiB) || cuMemAddressFree(range, 2 * MiB));
}

inline void use_graph() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaGraphCreate(&graph, 0) || cudaGraphInstantiateWithFlags(&exec, graph, 0));
  MUST(cudaGraphLaunch(exec, nullptr) || cudaGraphExecDestroy(exec) || cudaGraphDestroy(graph));
}

inline void use_everything() {
  use_memory();
  use_stream();
  use_registration();
  use_mapping();
  use_graph();
}
