// A graph exec is launched after it was destroyed.
// outcome: undefined
#include "case.h"

int main() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  MUST(cudaGraphDestroy(graph));
  MUST(cudaGraphExecDestroy(exec));
  SHOW(cudaGraphLaunch(exec, nullptr));  // expect: use-after-release graph-exec
}
