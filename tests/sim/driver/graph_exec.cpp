#include "tests/sim/driver/graph_exec.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <variant>
#include <vector>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

constinit HandleTable<CUgraphExec_st> execs;

void append_nodes(CUgraph graph, std::vector<ExecNode>& out) {
  for (CUgraphNode node : graph->nodes) {
    const std::size_t index = out.size();
    out.push_back({static_cast<const Operation&>(*node), node->serial});
    if (node->child) append_nodes(node->child, out);
    out[index].descendants = out.size() - index - 1;
  }
}

// An exec dies with any of these. Null for a node that needs no context.
CUcontext context_needed(CUgraphExec exec, const Operation& node) {
  return node.type == CU_GRAPH_NODE_TYPE_HOST ? exec->context : owner_of(node.context);
}

CUresult instantiate_with_flags(CUgraphExec* out, CUgraph graph, unsigned long long flags) {
  CUgraphExec_st exec{.flags = flags, .instance = std::make_shared<bool>()};
  SIM_TRY(usable_context(&exec.context));
  SIM_TRY(check_graph(graph));
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  if (graph->is_child || (has_memory_nodes(graph) && !graph->instance.expired())) return CUDA_ERROR_NOT_SUPPORTED;
  graph->instance = exec.instance;
  exec.nodes = flatten(graph);
  return store(out, execs.create(std::move(exec)));
}

CUresult instantiate(CUgraphExec* out, CUgraph graph) { return instantiate_with_flags(out, graph, 0); }

CUresult instantiate_with_parameters(CUgraphExec* out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (!parameters) return CUDA_ERROR_INVALID_VALUE;
  const CUresult status = instantiate_with_flags(out, graph, parameters->flags);
  parameters->result_out = status == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return status;
}

CUresult destroy_exec(CUgraphExec exec) {
  SIM_TRY(check_exec(exec));
  execs.destroy(exec);
  return CUDA_SUCCESS;
}

CUresult clear_previous_launch(CUgraphExec exec) {
  for (const Operation& operation : exec->nodes) {
    if (operation.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC || !heap_find(operation.address).is_live()) continue;
    if (!(exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)) return CUDA_ERROR_INVALID_VALUE;
    SIM_TRY(free_device_memory(operation.address, nullptr));
  }
  return CUDA_SUCCESS;
}

CUresult launch_node(const ExecNode& node, CUstream stream) {
  // Its green context was destroyed.
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL && check_alive(node.context)) crash_on_dead_handle();
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) return allocate_graph_memory(node.address);
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_FREE) return free_device_memory(node.address, stream);
  if (node.is_enabled) std::visit([&](const auto& work) { put_on(stream, work); }, node.work);
  return CUDA_SUCCESS;
}

// The launches of one exec never overlap, whichever streams they are on.
CUresult launch_exec(CUgraphExec exec, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(check_exec(exec));
  SIM_TRY(resolve_stream(handle, &stream));
  if (stream->capture) return invalidate_capture(stream);
  const std::lock_guard lock(exec->launching);
  SIM_TRY(clear_previous_launch(exec));
  wait_in_queue(*stream->queue, exec->last_launch);
  for (const ExecNode& node : exec->nodes) SIM_TRY(launch_node(node, stream));
  exec->last_launch = mark_end(*stream->queue);
  return CUDA_SUCCESS;
}

CUresult upload(CUgraphExec exec, CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(check_exec(exec));
  return resolve_stream(handle, &stream);
}

CUresult get_exec_flags(CUgraphExec exec, cuuint64_t* out) {
  SIM_TRY(check_exec(exec));
  return store(out, exec->flags);
}

}  // namespace

CUresult check_exec(CUgraphExec exec) {
  if (!exec) return CUDA_ERROR_INVALID_VALUE;
  if (!execs.is_live(exec)) crash_on_dead_handle();
  return CUDA_SUCCESS;
}

std::vector<ExecNode> flatten(CUgraph graph) {
  std::vector<ExecNode> nodes;
  append_nodes(graph, nodes);
  return nodes;
}

void sweep_graph_execs(CUcontext context) {
  execs.for_each([&](CUgraphExec exec) {
    const auto needs_it = [&](const Operation& node) { return context_needed(exec, node) == context; };
    if (std::ranges::any_of(exec->nodes, needs_it)) execs.destroy(exec);
  });
}

SIM_EXPORT(cuGraphInstantiate, 10000, action, instantiate);
SIM_EXPORT(cuGraphInstantiate_v2, 11000, action, instantiate);
SIM_EXPORT(cuGraphInstantiateWithFlags, 11040, action, instantiate_with_flags);
SIM_EXPORT_PTSZ(cuGraphInstantiateWithParams, 12000, action, instantiate_with_parameters);
SIM_EXPORT(cuGraphExecDestroy, 10000, action, destroy_exec);
SIM_EXPORT(cuGraphExecGetFlags, 12000, query, get_exec_flags);
SIM_EXPORT_PTSZ(cuGraphLaunch, 10000, action, launch_exec);
SIM_EXPORT_PTSZ(cuGraphUpload, 11010, action, upload);

}  // namespace sim
