// Graphs from a capture and a clone are destroyed; the graph under capture and a child node's are borrowed.
#include "case.h"

int main() {
  cudaStream_t stream;
  cudaGraph_t captured, copy, child;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaLaunchHostFunc(stream, [](void*) {}, nullptr));
  MUST(cudaStreamEndCapture(stream, &captured));
  MUST(cudaGraphClone(&copy, captured));
  MUST(cudaGraphAddChildGraphNode(&node, copy, nullptr, 0, captured));
  MUST(cudaGraphChildGraphNodeGetGraph(node, &child));
  MUST(cudaGraphInstantiateWithFlags(&exec, copy, 0));
  MUST(cudaGraphDestroy(captured));
  MUST(cudaGraphDestroy(copy));
  MUST(cudaGraphLaunch(exec, stream));
  MUST(cudaGraphExecDestroy(exec));
  MUST(cudaStreamDestroy(stream));
  MUST(cudaDeviceSynchronize());
}
