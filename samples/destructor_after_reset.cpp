// Crashes inside the driver. The pipeline lives until the end of main, and by then its context is gone.
#include <cuda_runtime.h>

#include <cstdio>

class Pipeline {
 public:
  Pipeline() { cudaStreamCreate(&stream_); }
  ~Pipeline() { cudaStreamDestroy(stream_); }
  void run() { cudaStreamSynchronize(stream_); }

 private:
  cudaStream_t stream_ = nullptr;
};

int main() {
  Pipeline pipeline;
  pipeline.run();
  std::puts("done");
  cudaDeviceReset();
}
