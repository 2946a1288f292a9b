// A pinned staging block goes back to its pool, and is refilled, before the copy out of it has run.
// only: native
#include "../case.h"

constexpr cudaMemcpyKind kind = cudaMemcpyHostToDevice;
int* pooled_block;

void upload(int* device, int value, cudaStream_t stream) {
  int* staging = pooled_block;
  *staging = value;
  MUST(cudaMemcpyAsync(device, staging, sizeof value, kind, stream));  // expect: changed-in-flight pinned-memory
}

void earlier_work(void*) { usleep(400000); }

int main() {
  int *columns, seen;
  cudaStream_t stream;
  MUST(cudaMallocHost(&pooled_block, 4096));
  MUST(cudaMalloc(&columns, 4096));
  MUST(cudaStreamCreate(&stream));
  MUST(cudaLaunchHostFunc(stream, earlier_work, nullptr));
  upload(columns, 1, stream);
  upload(columns + 1, 2, stream);
  MUST(cudaMemcpy(&seen, columns, sizeof seen, cudaMemcpyDeviceToHost));
  SHOW(seen == 1);
  MUST(cudaStreamDestroy(stream));
  MUST(cudaFree(columns));
  MUST(cudaFreeHost(pooled_block));
}
