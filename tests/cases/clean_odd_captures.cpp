// Captures that acquire nothing: into an existing graph, never launched, and spoilt.
#include "case.h"

int main() {
  void *p, *unlaunched;
  cudaStream_t stream;
  cudaGraph_t graph, result;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed));
  MUST(cudaMallocAsync(&unlaunched, MiB, stream));
  SHOW(cudaMalloc(&p, 4096));
  MUST(cudaStreamEndCapture(stream, &result));
  SHOW(result == graph);
  MUST(cudaGraphDestroy(graph));
  MUST(cudaFree(p));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaMalloc(&p, 4096));
  SHOW(cudaStreamEndCapture(stream, &result));
  MUST(cudaStreamDestroy(stream));
}
