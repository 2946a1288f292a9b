#include "interpose/hooks/graph_contents.h"

#include "interpose/system/probe.h"

namespace gpuleak::hooks {
namespace {

using model::GraphOperand;
using model::Operand;

// Programs bring these back at the same address on purpose, so that their graphs stay valid.
bool is_meant_by_address(Resource kind) {
  return kind == Resource::vmm_mapping || kind == Resource::graph_memory || kind == Resource::host_registration;
}

// A graph has memory set aside for what is allocated during its capture. A framework also sets aside what it allocates
// for a graph beforehand, and does that in the stream that it captures.
bool may_be_set_aside(const model::Piece& piece, model::Order& order) {
  if (piece.in_capture()) return true;
  if (!piece.by_framework() || piece.in_one_stream()) return false;
  return piece.first_use() == 0 || order.was_captured(piece.first_use());
}

// Nothing if there is no telling what it names. A launch can make graph memory, which is not known until then.
std::optional<GraphOperand> bind(WorkCall& call, const Operand& operand) {
  GraphOperand bound{.address = operand.address, .work = operand.work, .is_source = operand.is_source};
  model::Block* block = operand.found.block;
  if (operand.work.doubt == Doubt::unlearned) return std::nullopt;
  if (const model::Piece* piece = model::as_piece(block);
      piece != nullptr &&
      (!operand.found.live || operand.work.doubt == Doubt::range_base || may_be_set_aside(*piece, call.order())))
    block = piece->whole();
  const bool live = operand.found.live || block != operand.found.block;
  const bool may_be_heaps = block == nullptr || block->resource() == Resource::host_registration;
  if (block != nullptr && live && !is_meant_by_address(block->resource())) {
    bound.life = block->life();
  } else if (may_be_heaps && operand.host_bytes != 0 && system::is_readable(operand.address)) {
    bound.life = call.tracker().heap_operands().watch({.resource = Resource::host_memory,
                                                       .address = operand.address,
                                                       .bytes = operand.host_bytes,
                                                       .acquired = call.caller().stack});
  } else if (block == nullptr && !(call.recorder().graph_memory.in_use() && operand.address > UINT32_MAX)) {
    return std::nullopt;
  }
  return bound;
}

// Without `learns`, it is a second look at arguments that were seen before.
void for_each_operand(WorkCall& call, const NodeWork& work, bool learns,
                      const std::function<void(const Operand&)>& visit) {
  work.transfer.for_each_operand(call, visit);
  model::Kernel* kernel = work.launch.handle != nullptr ? kernel_of(call, work.launch.handle) : nullptr;
  if (kernel == nullptr) return;
  std::optional<model::Kernel> untaught;
  if (!learns) kernel = &untaught.emplace(kernel->untaught());
  kernel->scan(
      work.launch.arguments(), call.tracker().blocks(), call.worker().blocks, model::Kernel::Scope::all,
      [&] { return call.numbering(); }, visit);
}

// What was named when the node was made stands, unless it is gone and a node may have been given its successor.
std::optional<GraphOperand> recall_or_bind(WorkCall& call, CUgraph graph, const Operand& operand) {
  std::optional<GraphOperand> named = call.recorder().graph_operands.recall(bits_of(graph), operand);
  if (!named) return bind(call, operand);
  if (!named->life || !named->life->ended) return named;
  const bool is_heaps = named->life->subject.resource == Resource::host_memory;
  const std::shared_ptr<model::Life> successor =
      operand.found.live && !is_heaps ? operand.found.block->life() : nullptr;
  const bool given_anew = successor ? successor->given_anew.load() : is_heaps && named->life->given_anew;
  return given_anew ? bind(call, operand) : named;
}

void replay(WorkCall& call, const GraphOperand& named) {
  const model::Life* life = named.life.get();
  if (life != nullptr && life->ended) {
    if (named.work.doubt != Doubt::number) call.use_released(life->as_released(), named.work, life->swept);
    return;
  }
  model::Block* block = life != nullptr ? life->block.load() : nullptr;
  call.name({.address = named.address,
             .found = block != nullptr ? model::Found{block, true} : call.find_whole(named.address),
             .work = named.work,
             .is_source = named.is_source});
}

}  // namespace

void name_in_graph(WorkCall& call, CUgraph graph, const Operand& operand) {
  if (auto bound = bind(call, operand)) call.recorder().graph_operands.name(bits_of(graph), std::move(*bound));
}

void name_in_graph(WorkCall& call, CUgraph graph, const NodeWork& work) {
  // Any other is part of a graph that cannot be told.
  const bool is_known = call.tracker().find({Resource::graph, bits_of(graph)}).live();
  for_each_operand(call, work, true, [&](const Operand& operand) {
    if (is_known) return name_in_graph(call, graph, operand);
    call.tracker().heap_operands().give_anew(operand.address);
    if (!operand.found.live) return;
    if (const std::shared_ptr<model::Life> life = operand.found.block->life()) life->given_anew = true;
  });
}

model::ExecContents contents_of(WorkCall& call, CUgraph graph, CUgraphNode holder) {
  model::ExecContents contents;
  std::vector<std::pair<CUgraph, CUgraphNode>> graphs{{graph, holder}};
  while (!graphs.empty()) {
    const auto [next, outer] = graphs.back();
    graphs.pop_back();
    for (CUgraphNode node : nodes_of(next)) {
      const NodeFacts facts = facts_of(node);
      contents.orders_unseen |= facts.orders_unseen;
      if (facts.allocation.bytes != 0) {
        uint64_t& end = contents.allocations[facts.allocation.start];
        end = std::max(end, facts.allocation.start + facts.allocation.bytes);
      }
      if (facts.work.child != nullptr) graphs.emplace_back(facts.work.child, outer != nullptr ? outer : node);
      model::ExecNode named{.holder = bits_of(outer)};
      for_each_operand(call, facts.work, false, [&](const Operand& operand) {
        if (auto bound = recall_or_bind(call, graph, operand)) named.operands.push_back(std::move(*bound));
      });
      if (!named.operands.empty()) contents.nodes.emplace(bits_of(node), std::move(named));
    }
  }
  return contents;
}

void update_exec_node(WorkCall& call, CUgraphExec exec, CUgraphNode node, const NodeWork& work) {
  model::GraphOperands& graphs = call.recorder().graph_operands;
  if (work.child != nullptr)
    return graphs.update_child(bits_of(exec), bits_of(node), contents_of(call, work.child, node));
  std::vector<GraphOperand> operands;
  for_each_operand(call, work, true, [&](const Operand& operand) {
    if (auto bound = bind(call, operand)) operands.push_back(std::move(*bound));
  });
  graphs.update_node(bits_of(exec), bits_of(node), std::move(operands));
}

std::shared_ptr<const model::Replay> submit_replay(WorkCall& call, CUgraphExec exec, CUstream stream) {
  if (!call.submit(stream) || call.queue() == nullptr) return nullptr;
  model::Queue& queue = *call.queue();
  std::shared_ptr<const model::Replay> known = call.recorder().graph_operands.replay_of(bits_of(exec));
  queue.note_launch(call.moment(), model::make_work(WorkKind::graph));
  // Launches of one exec run in turn, whatever their streams.
  call.order().wait(queue, bits_of(exec));
  if (known) {
    for (const GraphOperand& operand : known->operands) replay(call, operand);
  }
  call.order().record(bits_of(exec), queue);
  if (!known || known->orders_unseen) {
    call.order().signal_unseen(queue);
    call.order().wait_unseen(queue);
    call.tell(checks::Waited{});
  }
  return known;
}

}  // namespace gpuleak::hooks
