// What graphs' nodes name: noted as each is made, gathered from the driver for an exec, and checked at its launches.
#pragma once
#include "interpose/hooks/graph_nodes.h"

namespace gpuleak::hooks {

void name_in_graph(WorkCall& call, CUgraph graph, const model::Operand& operand);
// For a node that was added to this graph, or with no graph, for one whose parameters were set.
void name_in_graph(WorkCall& call, CUgraph graph, const NodeWork& work);

// `holder` is the exec's node that this graph becomes the child of, if any.
model::ExecContents contents_of(WorkCall& call, CUgraph graph, CUgraphNode holder = nullptr);
void update_exec_node(WorkCall& call, CUgraphExec exec, CUgraphNode node, const NodeWork& work);

// Returns null if the exec is not known, or will not run now.
std::shared_ptr<const model::Replay> submit_replay(WorkCall& call, CUgraphExec exec, CUstream stream);

}  // namespace gpuleak::hooks
