// What graphs' nodes name: noted as each is made, gathered from the driver for an exec, and checked at its launches.
#pragma once
#include "interpose/hooks/graph_nodes.h"

namespace gpuleak::hooks {

void name_in_graph(WorkCall& call, CUgraph graph, const model::Operand& operand);
// For a node that was added to this graph, or with no graph, for one whose parameters were set.
void name_in_graph(WorkCall& call, CUgraph graph, const NodeWork& work);

model::ExecContents contents_of(WorkCall& call, CUgraph graph);
// For one node of an exec that is given other parameters.
model::ExecContents contents_of(WorkCall& call, CUgraphNode node, const NodeWork& work);

// Returns null if the exec is not known, or will not run now.
std::shared_ptr<const model::Replay> submit_replay(WorkCall& call, CUgraphExec exec, CUstream stream);

}  // namespace gpuleak::hooks
