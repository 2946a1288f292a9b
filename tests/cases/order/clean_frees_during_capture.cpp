// Frees come after the end of a capture, on a stream of the program's own and on the per-thread stream.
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
  SHOW(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphDestroy(graph));
  SHOW(cudaFree(scratch));
  MUST(cudaStreamDestroy(stream));

  MUST(cudaStreamBeginCapture(cudaStreamPerThread, mode));
  MUST(cudaMemsetAsync(output, 0, 4096, cudaStreamPerThread));
  MUST(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  MUST(cudaGraphDestroy(graph));
  SHOW(cudaFree(input));
  SHOW(cudaFree(output));
}
