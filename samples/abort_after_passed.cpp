// Prints PASSED and then aborts. The staging buffer was constructed before cuInit, so it is destroyed after the driver
// has shut down.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  std::fprintf(stderr, "CUDA error %d\n", status);
  std::abort();
}

class StagingBuffer {
 public:
  ~StagingBuffer() {
    if (host_) check(cuMemFreeHost(host_));
  }
  void reserve(size_t bytes) { check(cuMemHostAlloc(&host_, bytes, 0)); }

 private:
  void* host_ = nullptr;
};

StagingBuffer staging;

int main() {
  CUcontext context;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  staging.reserve(6000);
  std::puts("PASSED");
  std::fflush(stdout);
}
