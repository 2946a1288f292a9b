// Frees are refused during a capture that ends, and during one on the per-thread stream that never does.
#include "../case.h"

int main() {
  constexpr cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  void *scratch, *input, *output;
  cudaStream_t stream;
  cudaGraph_t graph;
  MUST(cudaMalloc(&scratch, 4096));
  MUST(cudaMalloc(&input, 4096));
  MUST(cudaMalloc(&output, 4096));
  MUST(cudaStreamCreate(&stream));

  MUST(cudaStreamBeginCapture(stream, mode));
  SHOW(cudaFree(scratch));  // expect: failed-release device-memory help=capture
  SHOW(cudaStreamEndCapture(stream, &graph));
  MUST(cudaStreamDestroy(stream));

  MUST(cudaStreamBeginCapture(cudaStreamPerThread, mode));  // expect: unfinished-capture
  MUST(cudaMemsetAsync(output, 0, 4096, cudaStreamPerThread));
  SHOW(cudaFree(input));
  SHOW(cudaFree(output));
}
