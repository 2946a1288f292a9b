// The memory that graphs' nodes name. An address stands for the allocation that had it when the node was made, so a
// replay is known to be stale even if the address has a new owner. Safe to call from any thread.
#pragma once
#include <map>
#include <set>

#include "interpose/model/kernel.h"

namespace gpuleak::model {

struct GraphOperand {
  uint64_t address = 0;
  std::shared_ptr<Life> life;  // null where the address is meant, whatever has it at a launch
  ledger::Work work{};
  bool is_source = false;

  bool operator==(const GraphOperand& other) const {
    return address == other.address && life == other.life && is_source == other.is_source &&
           std::bit_cast<uint64_t>(work) == std::bit_cast<uint64_t>(other.work);
  }
};

// What an exec's node names, or a node of one of its child graphs.
struct ExecNode {
  uint64_t holder = 0;  // the exec's own node, if this one is in a child graph
  std::vector<GraphOperand> operands;
};

struct ExecContents {
  std::map<uint64_t, ExecNode> nodes;        // by handle
  std::map<uint64_t, uint64_t> allocations;  // that its own nodes make: the end of each, by its start
  bool orders_unseen = false;                // it has nodes that wait for, or signal, something outside it
};

// What a launch of an exec does.
struct Replay {
  std::vector<GraphOperand> operands;  // one for each allocation and way of using it
  std::vector<uint64_t> allocations;
  bool orders_unseen = false;
};

class GraphOperands {
 public:
  void name(uint64_t graph, GraphOperand operand);
  // For a clone, or a child graph's parent.
  void inherit(uint64_t graph, uint64_t from);
  // What the graph was given for this operand, if that is known.
  std::optional<GraphOperand> recall(uint64_t graph, const Operand& operand);
  void forget(Key graph_or_exec);

  void instantiate(uint64_t exec, ExecContents contents);
  // From another graph, whose nodes are not those by which the exec's are known.
  void update(uint64_t exec, ExecContents contents);
  void update_node(uint64_t exec, uint64_t node, std::vector<GraphOperand> operands);
  void update_child(uint64_t exec, uint64_t holder, ExecContents contents);
  void enable(uint64_t exec, uint64_t node, bool enabled);
  // Null for an exec that is not known.
  std::shared_ptr<const Replay> replay_of(uint64_t exec);

 private:
  using Use = std::tuple<uint64_t, Id, WorkKind, uint8_t>;
  struct Exec {
    ExecContents contents;
    std::set<uint64_t> disabled;
    bool nodes_are_known = true;
    std::shared_ptr<const Replay> replay;  // made when it is next needed
  };

  static Use use_of(uint64_t address, ledger::Work work) { return {address, work.name, work.kind, work.argument}; }
  static Replay summarise(const Exec& exec);
  Exec* exec_to_change(uint64_t exec);

  std::mutex mutex_;
  std::unordered_map<uint64_t, std::map<Use, GraphOperand>> graphs_;
  std::unordered_map<uint64_t, Exec> execs_;
};

}  // namespace gpuleak::model
