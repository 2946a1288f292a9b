#include "tests/sim/driver/graph.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"

namespace sim {
namespace {

constinit HandleTable<CUgraph_st> graphs;
constinit HandleTable<CUgraphNode_st> graph_nodes;
constinit std::atomic<std::uint64_t> last_node_serial{0};

CUresult create_empty_graph(CUgraph* out) { return out ? store(out, create_graph()) : CUDA_ERROR_INVALID_VALUE; }

CUgraphNode append_node(CUgraph graph, Operation operation, CUgraph child) {
  if (child) child->is_child = true;
  return graph->nodes.emplace_back(graph_nodes.create({std::move(operation), graph, child, ++last_node_serial}));
}

CUgraph copy_graph(CUgraph original) {
  CUgraph clone = create_graph();
  for (CUgraphNode node : original->nodes) {
    append_node(clone, *node, node->child ? copy_graph(node->child) : nullptr)->original = node->serial;
  }
  return clone;
}

void release_node(CUgraphNode node) {
  if (node->child) destroy_graph(node->child);
  graph_nodes.destroy(node);
}

CUresult destroy_node(CUgraphNode node) {
  SIM_TRY(check_node(node));
  if (has_memory_nodes(node->graph)) return CUDA_ERROR_NOT_SUPPORTED;
  std::erase(node->graph->nodes, node);
  release_node(node);
  return CUDA_SUCCESS;
}

CUresult find_in_clone(CUgraphNode* out, CUgraphNode original, CUgraph clone) {
  SIM_TRY(check_node(original));
  SIM_TRY(check_graph(clone));
  const auto found = std::ranges::find(clone->nodes, original->serial, &CUgraphNode_st::original);
  return found == clone->nodes.end() ? CUDA_ERROR_INVALID_VALUE : store(out, *found);
}

CUresult get_nodes(CUgraph graph, CUgraphNode* out, std::size_t* count) {
  SIM_TRY(check_graph(graph));
  if (!out || !count) return store(count, graph->nodes.size());
  std::fill_n(out, *count, nullptr);
  *count = std::min(*count, graph->nodes.size());
  std::copy_n(graph->nodes.begin(), *count, out);
  return CUDA_SUCCESS;
}

}  // namespace

CUgraph create_graph() { return graphs.create({}); }

CUresult check_graph(CUgraph graph) { return graphs.is_live(graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult clone_graph(CUgraph* out, CUgraph original) {
  SIM_TRY(check_graph(original));
  if (has_memory_nodes(original)) return CUDA_ERROR_NOT_SUPPORTED;
  return out ? store(out, copy_graph(original)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult destroy_graph(CUgraph graph) {
  SIM_TRY(check_graph(graph));
  for (CUgraphNode node : graph->nodes) release_node(node);
  graphs.destroy(graph);
  return CUDA_SUCCESS;
}

bool has_memory_nodes(CUgraph graph) {
  return std::ranges::any_of(graph->nodes, [](CUgraphNode node) {
    return node->address != 0 || (node->child && has_memory_nodes(node->child));
  });
}

CUresult add_node(CUgraphNode* out, CUgraph graph, Operation operation) {
  SIM_TRY(check_graph(graph));
  return out ? store(out, append_node(graph, std::move(operation), nullptr)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult adopt_child(CUgraphNode* out, CUgraph graph, CUgraph child) {
  SIM_TRY(check_graph(graph));
  SIM_TRY(check_graph(child));
  return out ? store(out, append_node(graph, {CU_GRAPH_NODE_TYPE_GRAPH}, child)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult check_node(CUgraphNode node) { return graph_nodes.is_live(node) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult check_node(CUgraphNode node, CUgraphNodeType type) {
  SIM_TRY(check_node(node));
  return node->type == type ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

SIM_EXPORT(cuGraphCreate, 10000, action, create_empty_graph);
SIM_EXPORT(cuGraphClone, 10000, action, clone_graph);
SIM_EXPORT(cuGraphDestroy, 10000, action, destroy_graph);
SIM_EXPORT(cuGraphDestroyNode, 10000, action, destroy_node);
SIM_EXPORT(cuGraphNodeFindInClone, 10000, query, find_in_clone);
SIM_EXPORT(cuGraphAddDependencies, 10000, action, check_graph);
SIM_EXPORT(cuGraphAddDependencies_v2, 12030, action, check_graph);
SIM_EXPORT(cuGraphGetNodes, 10000, query, get_nodes);

}  // namespace sim
