#include "interpose/hooks/graph_nodes.h"

#include "interpose/hooks/query.h"

namespace gpuleak::hooks {
namespace {

constinit struct {
  Query<PFN_cuGraphGetNodes_v10000> nodes;
  Query<PFN_cuGraphNodeGetType_v10000> type;
  Query<PFN_cuGraphKernelNodeGetParams_v12000> kernel;
  Query<PFN_cuGraphChildGraphNodeGetGraph_v10000> child;
  Query<PFN_cuGraphMemcpyNodeGetParams_v10000> copy;
  Query<PFN_cuGraphMemsetNodeGetParams_v10000> memset;
  Query<PFN_cuGraphMemAllocNodeGetParams_v11040> allocation;
  Query<CUresult (*)(CUgraphNode, int, CUkernelNodeAttrValue*)> attribute;
} ask_graph;

// The GPU may give it other arguments.
bool is_updatable_by_gpu(CUgraphNode node) {
  constexpr int kDeviceUpdatable = 13;  // headers before CUDA 12.4 lack it; its value begins with the flag
  CUkernelNodeAttrValue value{};
  return ask_graph.attribute(node, kDeviceUpdatable, &value) && value.cooperative != 0;
}

template <class Parameters, class Pointer>
NodeFacts facts_by(const Query<Pointer>& query, CUgraphNode node) {
  Parameters parameters{};
  return query(node, &parameters) ? NodeFacts{work_of(&parameters)} : NodeFacts{};
}

// What the nodes of a graph and of its children need.
struct Needs {
  // With one live context it is enough to find a node that needs any.
  Needs(CUgraph graph, bool any_is_enough) {
    for (std::vector<CUgraph> graphs{graph}; !graphs.empty();) {
      const std::vector<CUgraphNode> nodes = nodes_of(graphs.back());
      graphs.pop_back();
      for (CUgraphNode node : nodes) {
        if (CUgraph child = add(node)) graphs.push_back(child);
        if (any_is_enough && any()) return;
      }
    }
  }

  bool any() const { return has_kernel || has_copy || has_host_function; }

  // Returns its child graph, if it is one.
  CUgraph add(CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    ask_graph.type(node, &type);
    has_kernel |= type == CU_GRAPH_NODE_TYPE_KERNEL;
    has_copy |= type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
    has_host_function |= type == CU_GRAPH_NODE_TYPE_HOST;
    if (CUDA_KERNEL_NODE_PARAMS kernel{}; type == CU_GRAPH_NODE_TYPE_KERNEL && ask_graph.kernel(node, &kernel)) {
      if (kernel.ctx != nullptr) kernel_contexts.insert(kernel.ctx);
    }
    CUgraph child = nullptr;
    return type == CU_GRAPH_NODE_TYPE_GRAPH && ask_graph.child(node, &child) ? child : nullptr;
  }

  std::set<CUcontext> kernel_contexts;
  bool has_kernel = false;
  bool has_copy = false;
  bool has_host_function = false;
};

}  // namespace

void find_graph_queries() {
  ask_graph.nodes.find("cuGraphGetNodes");
  ask_graph.type.find("cuGraphNodeGetType");
  ask_graph.kernel.find("cuGraphKernelNodeGetParams_v2");
  ask_graph.child.find("cuGraphChildGraphNodeGetGraph");
  ask_graph.copy.find("cuGraphMemcpyNodeGetParams");
  ask_graph.memset.find("cuGraphMemsetNodeGetParams");
  ask_graph.allocation.find("cuGraphMemAllocNodeGetParams");
  ask_graph.attribute.find("cuGraphKernelNodeGetAttribute");
}

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
  size_t count = 0;
  if (!ask_graph.nodes(graph, nullptr, &count) || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  nodes.resize(ask_graph.nodes(graph, nodes.data(), &count) ? std::min(count, nodes.size()) : 0);
  return nodes;
}

NodeFacts facts_of(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  ask_graph.type(node, &type);
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return is_updatable_by_gpu(node) ? NodeFacts{} : facts_by<CUDA_KERNEL_NODE_PARAMS>(ask_graph.kernel, node);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return facts_by<CUDA_MEMCPY3D>(ask_graph.copy, node);
    case CU_GRAPH_NODE_TYPE_MEMSET: return facts_by<CUDA_MEMSET_NODE_PARAMS>(ask_graph.memset, node);
    case CU_GRAPH_NODE_TYPE_GRAPH: {
      CUgraph child = nullptr;
      return ask_graph.child(node, &child) ? NodeFacts{work_of(child)} : NodeFacts{};
    }
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      CUDA_MEM_ALLOC_NODE_PARAMS made{};
      return ask_graph.allocation(node, &made) ? NodeFacts{.allocation = {made.dptr, made.bytesize}} : NodeFacts{};
    }
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_EMPTY: return {};
    default: return {.orders_unseen = true};
  }
}

model::GraphContexts::Identities contexts_of_nodes(recorder::Call& call, CUgraph graph) {
  model::Context* current = current_context(call);
  const model::Context* sole = call.tracker().contexts().sole();
  const Needs needs(graph, sole != nullptr);
  if (!needs.any()) return {};
  if (sole != nullptr) return {sole->identity.load()};
  model::GraphContexts::Identities contexts;
  if (needs.has_copy)
    contexts = call.recorder().graph_contexts.of({Resource::graph, reinterpret_cast<uint64_t>(graph)});
  if (needs.has_host_function && current != nullptr) contexts.insert(current->owner().identity);
  for (CUcontext handle : needs.kernel_contexts) {
    if (model::Context* context = call.tracker().contexts().find(context_identity(handle)))
      contexts.insert({context->identity, context->owner().identity});
  }
  return contexts;
}

}  // namespace gpuleak::hooks
