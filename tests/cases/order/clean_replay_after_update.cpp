// Each graph is pointed from an old buffer to a new one, and is replayed after the old one was freed.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

// Frees one buffer now, and the other at the end of the scope.
struct Buffers {
  char *before = device_block(), *after = device_block();
  void drop_one() const { MUST(cudaFree(before)); }
  ~Buffers() { MUST(cudaFree(after)); }
};

int main() {
  const Fixture fixture;
  const Kernels kernels;
  cudaGraphNode_t node;
  {
    const Buffers buffers;
    const cudaGraphExec_t exec = instantiated(captured([&] { LAUNCH(kernels.fill, user, buffers.before); }));
    const cudaGraph_t newer = captured([&] { LAUNCH(kernels.fill, user, buffers.after); });
    cudaGraphExecUpdateResultInfo result;
    MUST(cudaGraphExecUpdate(exec, newer, &result));
    buffers.drop_one();
    MUST(cudaGraphLaunch(exec, user));
  }
  {
    Buffers buffers;
    void *before[] = {&buffers.before}, *after[] = {&buffers.after};
    const CUDA_KERNEL_NODE_PARAMS first = kernel_node(kernels.fill, before), second = kernel_node(kernels.fill, after);
    const cudaGraph_t graph = empty_graph();
    MUST(cuGraphAddKernelNode(&node, graph, nullptr, 0, &first));
    const cudaGraphExec_t set_in_exec = instantiated(graph);
    MUST(cuGraphExecKernelNodeSetParams(set_in_exec, node, &second));
    MUST(cuGraphKernelNodeSetParams(node, &second));
    const cudaGraphExec_t set_in_graph = instantiated(graph);
    buffers.drop_one();
    MUST(cudaGraphLaunch(set_in_exec, user));
    MUST(cudaGraphLaunch(set_in_graph, user));
  }
  {
    const Buffers buffers;
    const cudaMemsetParams first = clearing(buffers.before), second = clearing(buffers.after);
    const cudaGraph_t graph = empty_graph();
    MUST(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &first));
    const cudaGraphExec_t set_in_exec = instantiated(graph);
    MUST(cudaGraphExecMemsetNodeSetParams(set_in_exec, node, &second));
    MUST(cudaGraphMemsetNodeSetParams(node, &second));
    const cudaGraphExec_t set_in_graph = instantiated(graph);
    buffers.drop_one();
    MUST(cudaGraphLaunch(set_in_exec, user));
    MUST(cudaGraphLaunch(set_in_graph, user));
  }
  {
    const Buffers buffers;
    const cudaGraph_t graph = empty_graph();
    MUST(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, spare, buffers.before, kBytes, kAcross));
    const cudaGraphExec_t set_in_exec = instantiated(graph);
    MUST(cudaGraphExecMemcpyNodeSetParams1D(set_in_exec, node, spare, buffers.after, kBytes, kAcross));
    MUST(cudaGraphMemcpyNodeSetParams1D(node, spare, buffers.after, kBytes, kAcross));
    const cudaGraphExec_t set_in_graph = instantiated(graph);
    buffers.drop_one();
    MUST(cudaGraphLaunch(set_in_exec, user));
    MUST(cudaGraphLaunch(set_in_graph, user));
  }
}
