// Graphs and their execs.
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

using Dependencies = const CUgraphNode*;

CUresult add_kernel_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, std::size_t count,
                         const cudaKernelNodeParams* launch) {
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  CUDA_KERNEL_NODE_PARAMS node{};
  SIM_TRY(find_kernel(driver, launch->func, &node.func));
  return driver.cuGraphAddKernelNode(out, graph, after, count, &node);
}

// The driver's copy and fill nodes do nothing, so only their place in the graph is passed on.
CUresult add_copy_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, std::size_t count) {
  const CUDA_MEMCPY3D nothing{};
  return driver.cuGraphAddMemcpyNode(out, graph, after, count, &nothing, nullptr);
}

CUresult add_fill_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, std::size_t count) {
  const CUDA_MEMSET_NODE_PARAMS nothing{};
  return driver.cuGraphAddMemsetNode(out, graph, after, count, &nothing, nullptr);
}

#if CUDART_VERSION >= 13000
CUresult add_dependencies(const Driver& driver, CUgraph graph, Dependencies from, Dependencies to,
                          const void* /*edges*/, std::size_t count) {
  return driver.cuGraphAddDependencies(graph, from, to, count);
}
#elif CUDART_VERSION >= 12030
CUresult add_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, std::size_t count,
                  CUgraphNodeParams* node) {
  return driver.cuGraphAddNode(out, graph, after, nullptr, count, node);
}
#endif

}  // namespace

SIM_EXPORT(cudaGraphCreate, first, SIM_SAME_AS(cuGraphCreate));
SIM_EXPORT(cudaGraphClone, first, SIM_SAME_AS(cuGraphClone));
SIM_EXPORT(cudaGraphDestroy, on_demand, SIM_SAME_AS(cuGraphDestroy));
SIM_EXPORT(cudaGraphAddEmptyNode, first, SIM_SAME_AS(cuGraphAddEmptyNode));
SIM_EXPORT(cudaGraphAddKernelNode, first, add_kernel_node);
SIM_EXPORT(cudaGraphAddMemcpyNode, first, add_copy_node);
SIM_EXPORT(cudaGraphAddMemcpyNode1D, first, add_copy_node);
SIM_EXPORT(cudaGraphAddMemsetNode, first, add_fill_node);
SIM_EXPORT(cudaGraphAddHostNode, first, SIM_SAME_AS(cuGraphAddHostNode));
SIM_EXPORT(cudaGraphAddChildGraphNode, first, SIM_SAME_AS(cuGraphAddChildGraphNode));
SIM_EXPORT(cudaGraphAddEventRecordNode, first, SIM_SAME_AS(cuGraphAddEventRecordNode));
SIM_EXPORT(cudaGraphAddEventWaitNode, first, SIM_SAME_AS(cuGraphAddEventWaitNode));
SIM_EXPORT(cudaGraphAddMemAllocNode, first, SIM_SAME_AS(cuGraphAddMemAllocNode));
SIM_EXPORT(cudaGraphAddMemFreeNode, first, SIM_SAME_AS(cuGraphAddMemFreeNode));
#if CUDART_VERSION >= 13000
SIM_EXPORT(cudaGraphAddNode, first, SIM_SAME_AS(cuGraphAddNode));
SIM_EXPORT(cudaGraphAddDependencies, first, add_dependencies);
#else
SIM_EXPORT(cudaGraphAddDependencies, first, SIM_SAME_AS(cuGraphAddDependencies));
#if CUDART_VERSION >= 12030
SIM_EXPORT(cudaGraphAddNode, first, add_node);
SIM_EXPORT(cudaGraphAddNode_v2, first, SIM_SAME_AS(cuGraphAddNode));
#endif
#endif
SIM_EXPORT(cudaGraphGetNodes, on_demand, SIM_SAME_AS(cuGraphGetNodes));
SIM_EXPORT(cudaGraphNodeGetType, on_demand, SIM_SAME_AS(cuGraphNodeGetType));
SIM_EXPORT(cudaGraphMemAllocNodeGetParams, on_demand, SIM_SAME_AS(cuGraphMemAllocNodeGetParams));
SIM_EXPORT(cudaGraphMemFreeNodeGetParams, on_demand, SIM_SAME_AS(cuGraphMemFreeNodeGetParams));
SIM_EXPORT(cudaGraphChildGraphNodeGetGraph, on_demand, SIM_SAME_AS(cuGraphChildGraphNodeGetGraph));
SIM_EXPORT(cudaGraphInstantiate, first, SIM_SAME_AS(cuGraphInstantiateWithFlags));
SIM_EXPORT(cudaGraphInstantiateWithFlags, first, SIM_SAME_AS(cuGraphInstantiateWithFlags));
SIM_EXPORT_PTSZ(cudaGraphInstantiateWithParams, first, SIM_SAME_AS(cuGraphInstantiateWithParams));
SIM_EXPORT(cudaGraphExecUpdate, first, SIM_SAME_AS(cuGraphExecUpdate));
SIM_EXPORT(cudaGraphExecKernelNodeSetParams, first, SIM_SAME_AS(cuGraphExecKernelNodeSetParams));
SIM_EXPORT(cudaGraphExecGetFlags, on_demand, SIM_SAME_AS(cuGraphExecGetFlags));
SIM_EXPORT(cudaGraphExecDestroy, on_demand, SIM_SAME_AS(cuGraphExecDestroy));
SIM_EXPORT_PTSZ(cudaGraphUpload, on_demand, SIM_SAME_AS(cuGraphUpload));
SIM_EXPORT_PTSZ(cudaGraphLaunch, on_demand, SIM_SAME_AS(cuGraphLaunch));
SIM_EXPORT(cudaDeviceGetGraphMemAttribute, on_demand, SIM_SAME_AS(cuDeviceGetGraphMemAttribute));
SIM_EXPORT(cudaDeviceGraphMemTrim, on_demand, SIM_SAME_AS(cuDeviceGraphMemTrim));

}  // namespace sim
