// Streams, memory and graphs for the ordering cases, and a way to keep a stream's work pending.
#pragma once
#include "../case.h"

#include <atomic>
#include <cstdint>
#include <vector>

constexpr size_t kBytes = 4096;
constexpr cudaMemcpyKind kUp = cudaMemcpyHostToDevice, kDown = cudaMemcpyDeviceToHost,
                         kAcross = cudaMemcpyDeviceToDevice;

inline cudaStream_t owner, user;  // both non-blocking
inline cudaEvent_t done;
inline char* spare;  // device memory that also keeps the page of later small blocks mapped
inline std::vector<cudaGraph_t> graphs;
inline std::vector<cudaGraphExec_t> execs;

// Owns the globals above. Freed pool memory stays mapped, so that a late use cannot fault.
struct Fixture {
  Fixture() {
    int device;
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    MUST(cudaGetDevice(&device));
    MUST(cudaDeviceGetDefaultMemPool(&pool, device));
    MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    MUST(cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking));
    MUST(cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking));
    MUST(cudaEventCreate(&done));
    MUST(cudaMalloc(&spare, kBytes));
  }
  ~Fixture() {
    MUST(cudaDeviceSynchronize());
    for (cudaGraphExec_t exec : execs) MUST(cudaGraphExecDestroy(exec));
    for (cudaGraph_t graph : graphs) MUST(cudaGraphDestroy(graph));
    MUST(cudaFree(spare));
    MUST(cudaEventDestroy(done));
    MUST(cudaStreamDestroy(user));
    MUST(cudaStreamDestroy(owner));
  }
};

inline std::atomic<int> held_at_line;

// What is queued on the stream after this stays pending until let_go(). If the host waits for it, the case fails.
inline void hold(cudaStream_t stream, int line = __builtin_LINE()) {
  const cudaHostFn_t wait = [](void*) {
    for (int milliseconds = 0; held_at_line; milliseconds += 5) {
      if (milliseconds == 30000) {
        std::printf("the stream held at line %d was never let go\n", held_at_line.load());
        std::fflush(stdout);
        _exit(99);
      }
      usleep(5000);
    }
  };
  held_at_line = line;
  MUST(cudaLaunchHostFunc(stream, wait, nullptr));
}

inline void let_go() { held_at_line = 0; }

inline void finish() {
  let_go();
  MUST(cudaDeviceSynchronize());
}

// Makes `later` wait for all that is queued on `earlier`.
inline void order(cudaStream_t earlier, cudaStream_t later) {
  MUST(cudaEventRecord(done, earlier));
  MUST(cudaStreamWaitEvent(later, done));
}

inline char* device_block(size_t bytes = kBytes) {
  char* p;
  MUST(cudaMalloc(&p, bytes));
  return p;
}

// Ready for use on any stream.
inline char* pool_block(size_t bytes = kBytes) {
  char* p;
  MUST(cudaMallocAsync(&p, bytes, owner));
  MUST(cudaStreamSynchronize(owner));
  return p;
}

// A pool block with a memset pending on the stream, which is held.
inline char* pending_on(cudaStream_t stream, int line = __builtin_LINE()) {
  char* p = pool_block();
  hold(stream, line);
  MUST(cudaMemsetAsync(p, 0, kBytes, stream));
  return p;
}

// Addresses and memory for one mapping, which the case must unmap.
struct Range {
  static constexpr size_t bytes = 2 * MiB;
  CUdeviceptr start;
  CUmemGenericAllocationHandle memory;
  const CUmemAllocationProp prop = pinned_on_device_0();

  Range() {
    MUST(cuMemCreate(&memory, bytes, &prop, 0));
    MUST(cuMemAddressReserve(&start, bytes, 0, 0, 0));
    map();
  }
  ~Range() {
    MUST(cuMemRelease(memory));
    MUST(cuMemAddressFree(start, bytes));
  }
  void map() const {
    const CUmemAccessDesc access{prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemMap(start, bytes, 0, memory, 0));
    MUST(cuMemSetAccess(start, bytes, &access, 1));
  }
};

inline cudaGraph_t empty_graph() {
  MUST(cudaGraphCreate(&graphs.emplace_back(), 0));
  return graphs.back();
}

// The graph of what `work` queues on `user`.
template <class Work>
cudaGraph_t captured(Work work) {
  MUST(cudaStreamBeginCapture(user, cudaStreamCaptureModeRelaxed));
  work();
  MUST(cudaStreamEndCapture(user, &graphs.emplace_back()));
  return graphs.back();
}

inline cudaGraphExec_t instantiated(cudaGraph_t graph) {
  MUST(cudaGraphInstantiateWithFlags(&execs.emplace_back(), graph, 0));
  return execs.back();
}

inline cudaMemsetParams clearing(void* p) { return {p, kBytes, 0, 1, kBytes, 1}; }
