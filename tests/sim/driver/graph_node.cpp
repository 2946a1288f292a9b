// Adding nodes to a graph, and reading and changing their parameters.
#include <cstring>
#include <utility>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/heap.h"
#include "tests/sim/driver/node_parameters.h"

namespace sim {
namespace {

using Dependencies = const CUgraphNode*;

CUresult add_empty_node(CUgraphNode* out, CUgraph graph) { return add_node(out, graph, {}); }

template <class... Parameters>
CUresult add_work_node(CUgraphNode* out, CUgraph graph, Dependencies /*after*/, std::size_t /*count*/,
                       Parameters... parameters) {
  Operation operation;
  SIM_TRY(make_operation(&operation, parameters...));
  return add_node(out, graph, std::move(operation));
}

constexpr auto add_copy_node = add_work_node<const Copy*, CUcontext>;
constexpr auto add_fill_node = add_work_node<const Fill*, CUcontext>;

// The two versions of the structure begin alike.
template <class Parameters>
CUresult add_allocation_node(CUgraphNode* out, CUgraph graph, Dependencies /*after*/, std::size_t /*count*/,
                             Parameters* request) {
  if (!request) return CUDA_ERROR_INVALID_VALUE;
  Operation allocation;
  SIM_TRY(make_allocation(request->poolProps.location.id, request->bytesize, &allocation));
  request->dptr = allocation.address;
  return add_node(out, graph, std::move(allocation));
}

CUresult add_release_node(CUgraphNode* out, CUgraph graph, Dependencies /*after*/, std::size_t /*count*/,
                          CUdeviceptr address) {
  Operation release;
  SIM_TRY(make_release(address, &release));
  return add_node(out, graph, std::move(release));
}

CUresult add_child_node(CUgraphNode* out, CUgraph graph, Dependencies /*after*/, std::size_t /*count*/, CUgraph child) {
  CUgraph clone = nullptr;
  SIM_TRY(check_graph(graph));
  SIM_TRY(clone_graph(out ? &clone : nullptr, child));
  return adopt_child(out, graph, clone);
}

template <class Parameters>
CUresult set_node(CUgraphNode node, Parameters parameters) {
  Operation operation;
  SIM_TRY(make_operation(&operation, parameters));
  SIM_TRY(check_node(node, operation.type));
  node->work = std::move(operation.work);
  return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12020
CUresult add_any_node(CUgraphNode* out, CUgraph graph, Dependencies after, std::size_t count, CUgraphNodeParams* node) {
  if (!node) return CUDA_ERROR_INVALID_VALUE;
  switch (node->type) {
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return add_allocation_node(out, graph, after, count, &node->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return add_release_node(out, graph, after, count, node->free.dptr);
    case CU_GRAPH_NODE_TYPE_GRAPH:
#if CUDA_VERSION >= 12090
      if (node->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
        return adopt_child(out, graph, node->graph.graph);
      }
#endif
      return add_child_node(out, graph, after, count, node->graph.graph);
    default: return add_work_node(out, graph, after, count, node);
  }
}

CUresult add_any_node_v2(CUgraphNode* out, CUgraph graph, Dependencies after, const void* /*edges*/, std::size_t count,
                         CUgraphNodeParams* node) {
  return add_any_node(out, graph, after, count, node);
}

CUresult set_any_node(CUgraphNode node, const CUgraphNodeParams* parameters) {
  if (!parameters || parameters->type != CU_GRAPH_NODE_TYPE_GRAPH) return set_node(node, parameters);
  CUgraph clone = nullptr;
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_GRAPH));
  SIM_TRY(clone_graph(&clone, parameters->graph.graph));
  clone->is_child = true;
  return destroy_graph(std::exchange(node->child, clone));
}
#endif

CUresult get_type(CUgraphNode node, CUgraphNodeType* out) {
  SIM_TRY(check_node(node));
  return store(out, node->type);
}

// Null for a node of another type.
template <class Work>
Work* work_of(CUgraphNode node) {
  return check_node(node) == CUDA_SUCCESS ? std::get_if<Work>(&node->work) : nullptr;
}

template <class Work>
CUresult get_work(CUgraphNode node, Work* out) {
  const Work* work = work_of<Work>(node);
  return work ? store(out, *work) : CUDA_ERROR_INVALID_VALUE;
}

// The first version of the structure is the start of the second.
template <class Parameters>
CUresult get_kernel_node(CUgraphNode node, Parameters* out) {
  auto* launch = work_of<Launch>(node);
  if (!launch || !out) return CUDA_ERROR_INVALID_VALUE;
  node->argument_pointers.clear();
  for (const KernelParameter& parameter : launch->code->parameters) {
    node->argument_pointers.push_back(launch->arguments.data() + parameter.offset);
  }
  CUDA_KERNEL_NODE_PARAMS_v2 request = launch->request;
  request.kernelParams = node->argument_pointers.data();
  request.ctx = node->context;
  std::memcpy(out, &request, sizeof *out);
  return CUDA_SUCCESS;
}

CUresult get_kernel_attribute(CUgraphNode node, CUkernelNodeAttrID /*attribute*/, CUkernelNodeAttrValue* out) {
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  std::memset(out, 0, sizeof *out);
  return CUDA_SUCCESS;
}

CUresult get_batch(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS* out) {
  auto* steps = work_of<ValueOperations>(node);
  if (!steps) return CUDA_ERROR_INVALID_VALUE;
  const auto count = static_cast<unsigned>(steps->size());
  return store(out, CUDA_BATCH_MEM_OP_NODE_PARAMS{node->context, count, steps->data(), 0});
}

CUresult get_allocation(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* out) {
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC));
  const Block& block = *heap_find(node->address).block;
  CUDA_MEM_ALLOC_NODE_PARAMS request{};
  request.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  request.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  request.poolProps.location.id = block.device;
  request.bytesize = block.bytes;
  request.dptr = node->address;
  return store(out, request);
}

CUresult get_release(CUgraphNode node, CUdeviceptr* out) {
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_MEM_FREE));
  return store(out, node->address);
}

CUresult get_child(CUgraphNode node, CUgraph* out) {
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_GRAPH));
  return store(out, node->child);
}

}  // namespace

SIM_EXPORT(cuGraphAddEmptyNode, 10000, action, add_empty_node);
SIM_EXPORT(cuGraphAddKernelNode, 10000, action, add_work_node<const CUDA_KERNEL_NODE_PARAMS_v1*>);
SIM_EXPORT(cuGraphAddKernelNode_v2, 12000, action, add_work_node<const CUDA_KERNEL_NODE_PARAMS_v2*>);
SIM_EXPORT(cuGraphAddMemcpyNode, 10000, action, add_copy_node);
SIM_EXPORT(cuGraphAddMemsetNode, 10000, action, add_fill_node);
SIM_EXPORT(cuGraphAddEventRecordNode, 11010, action, add_work_node<EventRecord>);
SIM_EXPORT(cuGraphAddEventWaitNode, 11010, action, add_work_node<EventWait>);
SIM_EXPORT(cuGraphAddHostNode, 10000, action, add_work_node<const HostCall*>);
SIM_EXPORT(cuGraphAddBatchMemOpNode, 11070, action, add_work_node<const CUDA_BATCH_MEM_OP_NODE_PARAMS*>);
SIM_EXPORT(cuGraphAddChildGraphNode, 10000, action, add_child_node);
SIM_EXPORT(cuGraphAddMemAllocNode, 11040, action, add_allocation_node<CUDA_MEM_ALLOC_NODE_PARAMS>);
SIM_EXPORT(cuGraphAddMemFreeNode, 11040, action, add_release_node);
#if CUDA_VERSION >= 12020
SIM_EXPORT(cuGraphAddNode, 12020, action, add_any_node);
SIM_EXPORT(cuGraphAddNode_v2, 12030, action, add_any_node_v2);
SIM_EXPORT(cuGraphNodeSetParams, 12020, action, set_any_node);
#endif

SIM_EXPORT(cuGraphKernelNodeSetParams, 10000, action, set_node<const CUDA_KERNEL_NODE_PARAMS_v1*>);
SIM_EXPORT(cuGraphKernelNodeSetParams_v2, 12000, action, set_node<const CUDA_KERNEL_NODE_PARAMS_v2*>);
SIM_EXPORT(cuGraphMemcpyNodeSetParams, 10000, action, set_node<const Copy*>);
SIM_EXPORT(cuGraphMemsetNodeSetParams, 10000, action, set_node<const Fill*>);
SIM_EXPORT(cuGraphHostNodeSetParams, 10000, action, set_node<const HostCall*>);
SIM_EXPORT(cuGraphBatchMemOpNodeSetParams, 11070, action, set_node<const CUDA_BATCH_MEM_OP_NODE_PARAMS*>);
SIM_EXPORT(cuGraphEventRecordNodeSetEvent, 11010, action, set_node<EventRecord>);
SIM_EXPORT(cuGraphEventWaitNodeSetEvent, 11010, action, set_node<EventWait>);

SIM_EXPORT(cuGraphNodeGetType, 10000, query, get_type);
SIM_EXPORT(cuGraphKernelNodeGetParams, 10000, query, get_kernel_node<CUDA_KERNEL_NODE_PARAMS_v1>);
SIM_EXPORT(cuGraphKernelNodeGetParams_v2, 12000, query, get_kernel_node<CUDA_KERNEL_NODE_PARAMS_v2>);
SIM_EXPORT(cuGraphKernelNodeGetAttribute, 11000, query, get_kernel_attribute);
SIM_EXPORT(cuGraphMemcpyNodeGetParams, 10000, query, get_work<Copy>);
SIM_EXPORT(cuGraphMemsetNodeGetParams, 10000, query, get_work<Fill>);
SIM_EXPORT(cuGraphHostNodeGetParams, 10000, query, get_work<HostCall>);
SIM_EXPORT(cuGraphBatchMemOpNodeGetParams, 11070, query, get_batch);
SIM_EXPORT(cuGraphEventRecordNodeGetEvent, 11010, query, get_work<EventRecord>);
SIM_EXPORT(cuGraphEventWaitNodeGetEvent, 11010, query, get_work<EventWait>);
SIM_EXPORT(cuGraphMemAllocNodeGetParams, 11040, query, get_allocation);
SIM_EXPORT(cuGraphMemFreeNodeGetParams, 11040, query, get_release);
SIM_EXPORT(cuGraphChildGraphNodeGetGraph, 10000, query, get_child);

}  // namespace sim
