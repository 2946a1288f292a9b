// Graphs made in each way are replayed after their buffers were freed.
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

  for (char* p : {a, b, c, d, e, pooled}) MUST(cudaFree(p));
  MUST(cuMemUnmap(range.start, range.bytes));
  MUST(cudaGraphLaunch(with_kernel, user));  // expect: use-after-release device-memory bytes=4096
  MUST(cudaGraphLaunch(with_memset, user));  // expect: use-after-release device-memory
  MUST(cudaGraphLaunch(with_copy, user));    // expect: use-after-release device-memory
  MUST(cudaGraphLaunch(of_clone, user));     // expect: use-after-release device-memory
  MUST(cudaGraphLaunch(with_child, user));   // expect: use-after-release device-memory
  MUST(cudaGraphLaunch(on_pool, user));      // expect: use-after-release pool-memory
  MUST(cudaGraphLaunch(on_range, user));     // expect: use-after-release vmm-mapping
  finish();

  char* scratch = device_block();  // its address has a new owner before the graph is instantiated
  const cudaGraph_t graph = filling(scratch);
  MUST(cudaFree(scratch));
  char* weights = device_block();
  if (weights != scratch) start_again();
  MUST(cudaGraphLaunch(instantiated(graph), user));  // expect: use-after-release device-memory
  MUST(cudaFree(weights));

  char* managed;  // a free that fails leaves the replay valid
  MUST(cudaMallocManaged(&managed, kBytes));
  const cudaGraphExec_t on_managed = instantiated(filling(managed));
  SHOW(cudaFreeAsync(managed, user));  // expect: mismatched-release managed-memory
  MUST(cudaGraphLaunch(on_managed, user));
}
