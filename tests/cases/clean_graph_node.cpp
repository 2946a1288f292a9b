// One graph allocates and another frees.
#include "case.h"

#include <initializer_list>

int main() {
  cudaGraph_t taking, giving;
  cudaGraphExec_t take, give;
  cudaGraphNode_t node;
  cudaMemAllocNodeParams request{};
  request.poolProps = pool_on_device_0();
  request.bytesize = MiB;
  MUST(cudaGraphCreate(&taking, 0));
  MUST(cudaGraphCreate(&giving, 0));
  MUST(cudaGraphAddMemAllocNode(&node, taking, nullptr, 0, &request));
  MUST(cudaGraphAddMemFreeNode(&node, giving, nullptr, 0, request.dptr));
  MUST(cudaGraphInstantiate(&take, taking, 0));
  MUST(cudaGraphInstantiate(&give, giving, 0));
  MUST(cudaGraphLaunch(take, nullptr));
  MUST(cudaGraphLaunch(give, nullptr));
  MUST(cudaDeviceSynchronize());
  for (cudaGraphExec_t exec : {take, give}) MUST(cudaGraphExecDestroy(exec));
  for (cudaGraph_t graph : {taking, giving}) MUST(cudaGraphDestroy(graph));
}
