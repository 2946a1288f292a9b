// A graph and a pool survive a reset, and an exec is made anew.
#include "case.h"

int main() {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaMemPool_t pool;
  const cudaMemPoolProps props = pool_on_device_0();
  MUST(cudaMemPoolCreate(&pool, &props));
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaDeviceReset());
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  SHOW(cudaGraphLaunch(exec, nullptr));
  SHOW(cudaGraphExecDestroy(exec));
  SHOW(cudaMemPoolDestroy(pool));
  SHOW(cudaGraphDestroy(graph));
}
