// Graphs made in each way are replayed before their buffers are freed.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;
  const Range range;
  const auto filling = [&](auto p) { return captured([&] { LAUNCH(kernels.fill, user, p); }); };
  char *a = device_block(), *b = device_block(), *c = device_block(), *d = device_block(), *e = device_block();
  char* pooled = pool_block();
  cudaGraphNode_t node;

  void* arguments[] = {&a};
  const CUDA_KERNEL_NODE_PARAMS launch = kernel_node(kernels.fill, arguments);
  MUST(cuGraphAddKernelNode(&node, empty_graph(), nullptr, 0, &launch));
  const cudaGraphExec_t with_kernel = instantiated(graphs.back());
  const cudaMemsetParams clear = clearing(b);
  MUST(cudaGraphAddMemsetNode(&node, empty_graph(), nullptr, 0, &clear));
  const cudaGraphExec_t with_memset = instantiated(graphs.back());
  MUST(cudaGraphAddMemcpyNode1D(&node, empty_graph(), nullptr, 0, spare, c, kBytes, kAcross));
  const cudaGraphExec_t with_copy = instantiated(graphs.back());
  cudaGraph_t clone;
  MUST(cudaGraphClone(&clone, filling(d)));
  const cudaGraphExec_t of_clone = instantiated(clone);
  MUST(cudaGraphDestroy(clone));
  const cudaGraph_t parent = empty_graph();
  MUST(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, filling(e)));
  const cudaGraphExec_t with_child = instantiated(parent);
  const cudaGraphExec_t on_pool = instantiated(filling(pooled)), on_range = instantiated(filling(range.start));

  MUST(cudaGraphLaunch(with_kernel, user));
  MUST(cudaGraphLaunch(with_memset, user));
  MUST(cudaGraphLaunch(with_copy, user));
  MUST(cudaGraphLaunch(of_clone, user));
  MUST(cudaGraphLaunch(with_child, user));
  MUST(cudaGraphLaunch(on_pool, user));
  MUST(cudaGraphLaunch(on_range, user));
  finish();
  for (char* p : {a, b, c, d, e, pooled}) MUST(cudaFree(p));
  MUST(cuMemUnmap(range.start, range.bytes));

  char* scratch = device_block();  // its address has a new owner before the graph is instantiated
  MUST(cudaFree(scratch));
  char* weights = device_block();
  if (weights != scratch) start_again();
  const cudaGraph_t graph = filling(weights);
  MUST(cudaGraphLaunch(instantiated(graph), user));
  MUST(cudaFree(weights));

  char* managed;
  MUST(cudaMallocManaged(&managed, kBytes));
  const cudaGraphExec_t on_managed = instantiated(filling(managed));
  MUST(cudaGraphLaunch(on_managed, user));
  MUST(cudaFree(managed));
}
