// Replays that are valid although memory that their graph once named was freed.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;

  char* p = device_block();  // the node is disabled in one exec, and destroyed before another is made
  cudaGraphNode_t stale, kept;
  const cudaMemsetParams clear_p = clearing(p), clear_spare = clearing(spare);
  const cudaGraph_t graph = empty_graph();
  MUST(cudaGraphAddMemsetNode(&kept, graph, nullptr, 0, &clear_spare));
  MUST(cudaGraphAddMemsetNode(&stale, graph, &kept, 1, &clear_p));
  cudaGraphExec_t exec = instantiated(graph);
  MUST(cudaGraphNodeSetEnabled(exec, stale, 0));
  MUST(cudaGraphDestroyNode(stale));
  MUST(cudaFree(p));
  MUST(cudaGraphLaunch(exec, user));
  MUST(cudaGraphLaunch(instantiated(graph), user));

  const Range range;  // the range is mapped again
  exec = instantiated(captured([&] { LAUNCH(kernels.fill, user, range.start); }));
  MUST(cuMemUnmap(range.start, range.bytes));
  range.map();
  MUST(cudaGraphLaunch(exec, user));
  finish();
  MUST(cuMemUnmap(range.start, range.bytes));

  exec = instantiated(captured([&] {  // the graph allocates and frees for itself
    MUST(cudaMallocAsync(&p, kBytes, user));
    LAUNCH(kernels.fill, user, p);
    MUST(cudaMemsetAsync(p, 0, kBytes, user));
    MUST(cudaFreeAsync(p, user));
  }));
  for (int run = 0; run < 3; ++run) MUST(cudaGraphLaunch(exec, user));

  const cudaGraphExec_t producer = instantiated(captured([&] { MUST(cudaMallocAsync(&p, kBytes, user)); }));
  const cudaGraphExec_t consumer = instantiated(captured([&] { LAUNCH(kernels.fill, user, p); }));
  for (int run = 0; run < 3; ++run) {  // one graph allocates anew what another uses
    MUST(cudaGraphLaunch(producer, user));
    MUST(cudaGraphLaunch(consumer, user));
    MUST(cudaFreeAsync(p, user));
  }
}
