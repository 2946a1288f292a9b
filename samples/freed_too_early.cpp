// A batch is freed on the stream that made it, while another stream has yet to read it.
#include <cuda_runtime.h>

#include <chrono>
#include <thread>

constexpr size_t kBytes = 1 << 20;

void earlier_work(void*) { std::this_thread::sleep_for(std::chrono::seconds(1)); }

int main() {
  void *batch, *result;
  cudaStream_t loader, compute;
  if (cudaMalloc(&result, kBytes) != cudaSuccess) return 1;
  cudaStreamCreate(&loader);
  cudaStreamCreate(&compute);
  cudaMallocAsync(&batch, kBytes, loader);
  cudaStreamSynchronize(loader);

  cudaLaunchHostFunc(compute, earlier_work, nullptr);
  cudaMemcpyAsync(result, batch, kBytes, cudaMemcpyDeviceToDevice, compute);
  cudaFreeAsync(batch, loader);

  cudaFree(result);
  cudaStreamDestroy(compute);
  cudaStreamDestroy(loader);
}
