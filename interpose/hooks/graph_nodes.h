// Asks the driver about a graph's nodes: what each does, and which contexts its exec will die with.
#pragma once
#include "interpose/hooks/kernels.h"
#include "interpose/hooks/transfers.h"

namespace gpuleak::hooks {

void find_graph_queries();

// At most one of these is set.
struct NodeWork {
  KernelLaunch launch{};
  Transfer transfer{};
  CUgraph child = nullptr;
};

inline NodeWork work_of(CUgraph child) { return {.child = child}; }

// Of any version of any kind of node's parameters.
template <class Parameters>
NodeWork work_of(const Parameters* node) {
  if constexpr (requires { node->kernelParams; }) {
    KernelLaunch launch{node->func, node->kernelParams, node->extra};
    if constexpr (requires { node->kern; }) {
      if (launch.handle == nullptr) launch.handle = reinterpret_cast<CUfunction>(node->kern);
    }
    return {.launch = launch};
  } else if constexpr (requires { node->srcDevice; }) {
    return {.transfer = transfer_of(*node)};
  } else if constexpr (requires { node->elementSize; }) {
    return {.transfer = {.to = {node->dst},
                         .bytes = node->width * node->elementSize,
                         .has_more_rows = node->height > 1,
                         .kind = WorkKind::memset}};
  } else {
    switch (node->type) {
      case CU_GRAPH_NODE_TYPE_KERNEL: return work_of(&node->kernel);
      case CU_GRAPH_NODE_TYPE_MEMCPY: return work_of(&node->memcpy.copyParams);
      case CU_GRAPH_NODE_TYPE_MEMSET: return work_of(&node->memset);
      case CU_GRAPH_NODE_TYPE_GRAPH: return work_of(node->graph.graph);
      default: return {};
    }
  }
}

struct NodeFacts {
  NodeWork work{};  // valid until the node changes
  AddressRange allocation{};
  bool orders_unseen = false;  // it may wait for, or signal, something outside its graph
};
std::vector<CUgraphNode> nodes_of(CUgraph graph);
NodeFacts facts_of(CUgraphNode node);

// Under the context that instantiates it. A node whose context cannot be known adds none, so that its exec is never
// taken for dead.
model::GraphContexts::Identities contexts_of_nodes(recorder::Call& call, CUgraph graph);

}  // namespace gpuleak::hooks
