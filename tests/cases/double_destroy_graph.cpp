// A graph is destroyed twice.
// outcome: undefined
#include "case.h"

int main() {
  cudaGraph_t graph;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphDestroy(graph));
  SHOW(cudaGraphDestroy(graph));  // expect: double-release graph
}
