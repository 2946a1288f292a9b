// Changing an exec. Launches that are already queued keep the old parameters.
#include <algorithm>
#include <span>
#include <utility>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/graph_exec.h"
#include "tests/sim/driver/node_parameters.h"

namespace sim {
namespace {

// False, and nothing changes, if the graph has another shape.
bool take_operations(std::span<ExecNode> nodes, CUgraph graph) {
  const std::vector<ExecNode> fresh = flatten(graph);
  const auto alike = [](const ExecNode& a, const ExecNode& b) {
    return a.type == b.type && a.descendants == b.descendants;
  };
  if (!std::ranges::equal(nodes, fresh, alike)) return false;
  for (std::size_t i = 0; i < nodes.size(); ++i) static_cast<Operation&>(nodes[i]) = fresh[i];
  return true;
}

CUresult update_v1(CUgraphExec exec, CUgraph graph, CUgraphNode* culprit, CUgraphExecUpdateResult* result) {
  SIM_TRY(check_exec(exec));
  SIM_TRY(check_graph(graph));
  const bool is_updated = take_operations(exec->nodes, graph);
  store_if_wanted(culprit, nullptr);
  store_if_wanted(result, is_updated ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  return is_updated ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

CUresult update(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  SIM_TRY(store(info, CUgraphExecUpdateResultInfo{}));
  return update_v1(exec, graph, &info->errorNode, &info->result);
}

CUresult find_in_exec(CUgraphExec exec, CUgraphNode node, ExecNode** out) {
  SIM_TRY(check_exec(exec));
  SIM_TRY(check_node(node));
  const auto found = std::ranges::find(exec->nodes, node->serial, &ExecNode::serial);
  return found == exec->nodes.end() ? CUDA_ERROR_INVALID_VALUE : store(out, &*found);
}

template <class Parameters>
CUresult set_exec_node(CUgraphExec exec, CUgraphNode node, Parameters parameters) {
  ExecNode* target = nullptr;
  Operation operation;
  SIM_TRY(find_in_exec(exec, node, &target));
  SIM_TRY(make_operation(&operation, parameters));
  SIM_TRY(check_node(node, operation.type));
  target->work = std::move(operation.work);
  return CUDA_SUCCESS;
}

CUresult set_exec_child(CUgraphExec exec, CUgraphNode node, CUgraph child) {
  ExecNode* holder = nullptr;
  SIM_TRY(find_in_exec(exec, node, &holder));
  SIM_TRY(check_node(node, CU_GRAPH_NODE_TYPE_GRAPH));
  SIM_TRY(check_graph(child));
  return take_operations({holder + 1, holder->descendants}, child) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#if CUDA_VERSION >= 12020
CUresult set_any_exec_node(CUgraphExec exec, CUgraphNode node, const CUgraphNodeParams* parameters) {
  const bool is_child = parameters && parameters->type == CU_GRAPH_NODE_TYPE_GRAPH;
  return is_child ? set_exec_child(exec, node, parameters->graph.graph) : set_exec_node(exec, node, parameters);
}
#endif

CUresult find_switchable(CUgraphExec exec, CUgraphNode node, ExecNode** out) {
  SIM_TRY(find_in_exec(exec, node, out));
  const bool is_switchable = node->type == CU_GRAPH_NODE_TYPE_KERNEL || node->type == CU_GRAPH_NODE_TYPE_MEMCPY ||
                             node->type == CU_GRAPH_NODE_TYPE_MEMSET;
  return is_switchable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult set_enabled(CUgraphExec exec, CUgraphNode node, unsigned is_enabled) {
  ExecNode* target = nullptr;
  SIM_TRY(find_switchable(exec, node, &target));
  return store(&target->is_enabled, is_enabled != 0);
}

CUresult get_enabled(CUgraphExec exec, CUgraphNode node, unsigned* out) {
  ExecNode* target = nullptr;
  SIM_TRY(find_switchable(exec, node, &target));
  return store(out, target->is_enabled);
}

}  // namespace

SIM_EXPORT(cuGraphExecUpdate, 10020, action, update_v1);
SIM_EXPORT(cuGraphExecUpdate_v2, 12000, action, update);
SIM_EXPORT(cuGraphExecKernelNodeSetParams, 10010, action, set_exec_node<const CUDA_KERNEL_NODE_PARAMS_v1*>);
SIM_EXPORT(cuGraphExecKernelNodeSetParams_v2, 12000, action, set_exec_node<const CUDA_KERNEL_NODE_PARAMS_v2*>);
SIM_EXPORT(cuGraphExecMemcpyNodeSetParams, 10020, action, set_exec_node<const Copy*>);
SIM_EXPORT(cuGraphExecMemsetNodeSetParams, 10020, action, set_exec_node<const Fill*>);
SIM_EXPORT(cuGraphExecHostNodeSetParams, 10020, action, set_exec_node<const HostCall*>);
SIM_EXPORT(cuGraphExecBatchMemOpNodeSetParams, 11070, action, set_exec_node<const CUDA_BATCH_MEM_OP_NODE_PARAMS*>);
SIM_EXPORT(cuGraphExecEventRecordNodeSetEvent, 11010, action, set_exec_node<EventRecord>);
SIM_EXPORT(cuGraphExecEventWaitNodeSetEvent, 11010, action, set_exec_node<EventWait>);
SIM_EXPORT(cuGraphExecChildGraphNodeSetParams, 11010, action, set_exec_child);
#if CUDA_VERSION >= 12020
SIM_EXPORT(cuGraphExecNodeSetParams, 12020, action, set_any_exec_node);
#endif
SIM_EXPORT(cuGraphNodeSetEnabled, 11060, action, set_enabled);
SIM_EXPORT(cuGraphNodeGetEnabled, 11060, query, get_enabled);

}  // namespace sim
