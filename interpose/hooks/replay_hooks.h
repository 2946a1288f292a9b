// The steps that follow what graphs name, from their nodes to their launches.
#pragma once
#include "interpose/hooks/graph_contents.h"
#include "interpose/hooks/graph_hooks.h"

namespace gpuleak::hooks {

template <size_t kParameters>
struct AddNodeStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    name_in_graph(call, argument<CUgraph, 1>(args), work_of(argument_at<kParameters>(args)));
  }
};
template <class Base, size_t kParameters = 4>
using NamesInNode = Ordered<Base, AddNodeStep<kParameters>>;

struct SetNodeStep : LaterStep {
  void after(WorkCall& call, const auto& args) { name_in_graph(call, nullptr, work_of(argument_at<1>(args))); }
};
using SetsNode = Ordered<Uses, SetNodeStep>;

struct InstantiateStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    call.recorder().graph_operands.instantiate(output_of(args), contents_of(call, argument<CUgraph, 1>(args)));
  }
};
using Instantiates = Ordered<CreatesExec, InstantiateStep>;

struct UpdateExecStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    call.recorder().graph_operands.update(bits_of(argument<CUgraphExec, 0>(args)),
                                          contents_of(call, argument<CUgraph, 1>(args)));
  }
};
using UpdatesExec = Ordered<ReplacesExecNodes, UpdateExecStep>;

struct SetExecNodeStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    update_exec_node(call, argument<CUgraphExec, 0>(args), argument<CUgraphNode, 1>(args),
                     work_of(argument_at<2>(args)));
  }
};
using SetsExecNode = Ordered<Uses, SetExecNodeStep>;

struct EnableNodeStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    call.recorder().graph_operands.enable(bits_of(argument<CUgraphExec, 0>(args)),
                                          bits_of(argument<CUgraphNode, 1>(args)), argument<unsigned, 2>(args) != 0);
  }
};
using EnablesNode = Ordered<Uses, EnableNodeStep>;

struct ReplayStep : Step {
  static constexpr bool kFaultsStand = true;
  static constexpr bool kIsProgress = true;

  void before(WorkCall& call, const auto& args) {
    replay = submit_replay(call, argument<CUgraphExec, 0>(args), argument<CUstream, 1>(args));
  }
  bool needs_after() const { return replay && !replay->allocations.empty(); }
  void after(WorkCall& call, const auto& /*args*/) {
    if (!replay) return;
    for (const uint64_t address : replay->allocations) {
      if (const model::Found found = call.find_whole(address); found.live)
        call.use({.found = found, .work = model::make_work(WorkKind::graph)});
    }
  }

  std::shared_ptr<const model::Replay> replay;
};
using Replays = Ordered<LaunchesGraph, ReplayStep>;

}  // namespace gpuleak::hooks
