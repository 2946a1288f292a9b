// An exec dies with a reset, though its graph does not. A real driver was seen to accept this launch.
// outcome: undefined
#include "case.h"

int main() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  MUST(cudaDeviceReset());
  SHOW(cudaGraphLaunch(exec, nullptr));  // expect: use-after-context-destroyed graph-exec
  SHOW(cudaGraphDestroy(graph));
}
