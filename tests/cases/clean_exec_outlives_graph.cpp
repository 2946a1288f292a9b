// An exec is launched after its graph was destroyed, and destroyed while it runs.
#include "case.h"

int main() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  MUST(cudaGraphDestroy(graph));
  SHOW(cudaGraphLaunch(exec, nullptr));
  MUST(cudaGraphExecDestroy(exec));
}
