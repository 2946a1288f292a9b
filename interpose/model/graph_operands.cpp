#include "interpose/model/graph_operands.h"

#include <algorithm>

namespace gpuleak::model {

void GraphOperands::name(uint64_t graph, GraphOperand operand) {
  const Use use = use_of(operand.address, operand.work);
  const std::lock_guard lock(mutex_);
  graphs_[graph].insert_or_assign(use, std::move(operand));
}

void GraphOperands::inherit(uint64_t graph, uint64_t from) {
  const std::lock_guard lock(mutex_);
  if (!graphs_.contains(from) || graph == from) return;
  auto& heir = graphs_[graph];
  for (const auto& [use, operand] : graphs_.at(from)) heir.insert_or_assign(use, operand);
}

std::optional<GraphOperand> GraphOperands::recall(uint64_t graph, const Operand& operand) {
  const std::lock_guard lock(mutex_);
  const auto known = graphs_.find(graph);
  if (known == graphs_.end()) return std::nullopt;
  const auto named = known->second.find(use_of(operand.address, operand.work));
  return named != known->second.end() ? std::optional(named->second) : std::nullopt;
}

void GraphOperands::forget(Key graph_or_exec) {
  const std::lock_guard lock(mutex_);
  graph_or_exec.space == Resource::graph ? graphs_.erase(graph_or_exec.value) : execs_.erase(graph_or_exec.value);
}

void GraphOperands::instantiate(uint64_t exec, ExecContents contents) {
  const std::lock_guard lock(mutex_);
  execs_[exec] = {.contents = std::move(contents)};
}

void GraphOperands::update(uint64_t exec, ExecContents contents) {
  const std::lock_guard lock(mutex_);
  Exec& updated = execs_[exec];
  updated.contents = std::move(contents);
  updated.nodes_are_known = false;
  updated.replay = nullptr;
  if (!updated.disabled.empty()) updated.contents.nodes.clear();
}

// Where it cannot be told which node changes, all that the nodes named is forgotten.
GraphOperands::Exec* GraphOperands::exec_to_change(uint64_t exec) {
  const auto known = execs_.find(exec);
  if (known == execs_.end()) return nullptr;
  Exec& changed = known->second;
  if (!std::exchange(changed.nodes_are_known, true)) {
    changed.contents.nodes.clear();
    changed.replay = nullptr;
  }
  return &changed;
}

void GraphOperands::update_node(uint64_t exec, uint64_t node, std::vector<GraphOperand> operands) {
  const std::lock_guard lock(mutex_);
  Exec* changed = exec_to_change(exec);
  if (changed == nullptr) return;
  std::vector<GraphOperand>& known = changed->contents.nodes[node].operands;
  if (known == operands) return;
  known = std::move(operands);
  changed->replay = nullptr;
}

void GraphOperands::update_child(uint64_t exec, uint64_t holder, ExecContents contents) {
  const std::lock_guard lock(mutex_);
  Exec* changed = exec_to_change(exec);
  if (changed == nullptr) return;
  std::erase_if(changed->contents.nodes, [&](const auto& old) { return old.second.holder == holder; });
  changed->contents.nodes.merge(contents.nodes);
  changed->replay = nullptr;
}

void GraphOperands::enable(uint64_t exec, uint64_t node, bool enabled) {
  const std::lock_guard lock(mutex_);
  Exec* changed = exec_to_change(exec);
  if (changed == nullptr) return;
  changed->replay = nullptr;
  if (enabled) {
    changed->disabled.erase(node);
  } else {
    changed->disabled.insert(node);
  }
}

std::shared_ptr<const Replay> GraphOperands::replay_of(uint64_t exec) {
  const std::lock_guard lock(mutex_);
  const auto known = execs_.find(exec);
  if (known == execs_.end()) return nullptr;
  if (!known->second.replay) known->second.replay = std::make_shared<Replay>(summarise(known->second));
  return known->second.replay;
}

Replay GraphOperands::summarise(const Exec& exec) {
  const std::map<uint64_t, uint64_t>& allocations = exec.contents.allocations;
  const auto is_own = [&](uint64_t address) {
    const auto next = allocations.upper_bound(address);
    return next != allocations.begin() && address < std::prev(next)->second;
  };
  Replay replay{.orders_unseen = exec.contents.orders_unseen};
  for (const auto& [start, end] : allocations) replay.allocations.push_back(start);
  std::set<std::tuple<uint64_t, Doubt, bool>> listed;
  for (const auto& [handle, node] : exec.contents.nodes) {
    if (exec.disabled.contains(handle)) continue;
    for (const GraphOperand& operand : node.operands) {
      const uint64_t identity = operand.life ? reinterpret_cast<uint64_t>(operand.life.get()) : operand.address;
      if (!is_own(operand.address) && listed.emplace(identity, operand.work.doubt, operand.is_source).second)
        replay.operands.push_back(operand);
    }
  }
  std::ranges::stable_sort(replay.operands, {}, [](const GraphOperand& operand) { return operand.work.doubt; });
  return replay;
}

}  // namespace gpuleak::model
