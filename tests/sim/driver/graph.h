// Graphs. Dependencies are not kept: nodes run in the order in which they were added.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tests/sim/driver/operation.h"

struct CUgraphNode_st : sim::Operation {
  CUgraph graph = nullptr;
  CUgraph child = nullptr;
  std::uint64_t serial = 0;    // Tells apart the nodes that have had this handle.
  std::uint64_t original = 0;  // The serial of the node that it is a clone of.
  std::vector<void*> argument_pointers{};
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes{};
  std::weak_ptr<void> instance{};  // A graph with memory nodes may have only one exec at a time.
  bool is_child = false;
};

namespace sim {

CUgraph create_graph();
CUresult check_graph(CUgraph graph);
CUresult clone_graph(CUgraph* out, CUgraph original);
CUresult destroy_graph(CUgraph graph);
bool has_memory_nodes(CUgraph graph);

CUresult add_node(CUgraphNode* out, CUgraph graph, Operation operation);
// The node owns the child from then on.
CUresult adopt_child(CUgraphNode* out, CUgraph graph, CUgraph child);
CUresult check_node(CUgraphNode node);
CUresult check_node(CUgraphNode node, CUgraphNodeType type);

// The address is fixed now; the memory exists from each launch until it is freed.
CUresult make_allocation(CUdevice device, std::size_t bytes, Operation* out);
CUresult make_release(CUdeviceptr address, Operation* out);
CUresult allocate_graph_memory(CUdeviceptr address);

}  // namespace sim
