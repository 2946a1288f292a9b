// A child graph that was moved into its parent is destroyed with it.
#include "case.h"

int main() {
#if CUDART_VERSION >= 13000
  cudaGraph_t parent;
  cudaGraphNode_t node;
  cudaGraphNodeParams child{};
  child.type = cudaGraphNodeTypeGraph;
  child.graph.ownership = cudaGraphChildGraphOwnershipMove;
  MUST(cudaGraphCreate(&parent, 0));
  MUST(cudaGraphCreate(&child.graph.graph, 0));
  MUST(cudaGraphAddNode(&node, parent, nullptr, nullptr, 0, &child));
  MUST(cudaGraphDestroy(parent));
#else
  MUST(cudaFree(nullptr));
#endif
}
