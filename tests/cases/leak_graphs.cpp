// Graphs that come from a capture and from a clone are owned like any other.
#include "case.h"

int main() {
  cudaStream_t stream;
  cudaGraph_t captured, copy, child;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaLaunchHostFunc(stream, [](void*) {}, nullptr));
  MUST(cudaStreamEndCapture(stream, &captured));  // expect: leak graph
  MUST(cudaGraphClone(&copy, captured));  // expect: leak graph
  MUST(cudaGraphAddChildGraphNode(&node, copy, nullptr, 0, captured));
  MUST(cudaGraphChildGraphNodeGetGraph(node, &child));
  MUST(cudaGraphInstantiateWithFlags(&exec, copy, 0));  // expect: leak graph-exec
  MUST(cudaGraphLaunch(exec, stream));
  MUST(cudaStreamDestroy(stream));
  MUST(cudaDeviceSynchronize());
}
