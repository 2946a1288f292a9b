// Graphs, their nodes and their execs.
#pragma once
#include <cstring>

#include "interpose/hooks/basic_hooks.h"
#include "interpose/hooks/graph_nodes.h"
#include "interpose/hooks/use_hooks.h"

namespace gpuleak::hooks {

inline Key key_of(CUgraph graph) { return {Resource::graph, bits_of(graph)}; }
inline Key key_of(CUgraphExec exec) { return {Resource::graph_exec, bits_of(exec)}; }

// Only of a stream that is not dead.
inline CUgraph graph_behind(DriverCall& call, CUstream stream) {
  const bool possible = call.recorder().captures.any() && !call.has_pending_faults();
  return possible ? capture_of(stream, call.row.per_thread_stream).graph : nullptr;
}

[[gnu::noinline]] inline void add_allocation_node(DriverCall& call, Key graph, uint64_t address, uint64_t bytes,
                                                  int16_t device) {
  if (device == -1) device = call.current_device();
  call.use_device(device);
  call.recorder().graph_memory.add_allocation(graph, address, bytes, device, call.caller().stack,
                                              recorder::this_thread.keep_depth > 0);
}

// Notes the context of a copy or memset among a graph's nodes. Null is the current one.
inline void add_copy_context(DriverCall& call, Key graph, CUcontext handle) {
  model::Context* context =
      handle != nullptr ? call.tracker().contexts().find(context_identity(handle)) : current_context(call);
  if (context != nullptr) call.recorder().graph_contexts.add(graph, {context->owner().identity.load()});
}

inline void inherit_nodes(DriverCall& call, Key graph, CUgraph from) {
  model::GraphContexts& contexts = call.recorder().graph_contexts;
  contexts.add(graph, contexts.of(key_of(from)));
  call.recorder().graph_operands.inherit(graph.value, bits_of(from));
}

inline void forget_nodes(DriverCall& call, Key graph_or_exec) {
  call.recorder().graph_memory.forget(graph_or_exec);
  call.recorder().graph_contexts.forget(graph_or_exec);
  call.recorder().graph_operands.forget(graph_or_exec);
}

struct CreatesGraph : Creates<Resource::graph> {
  void succeeded(DriverCall& call, const auto& args) {
    forget_nodes(call, key_of(*argument_at<0>(args)));
    Allocates::succeeded(call, args);
  }
};

struct ClonesGraph : CreatesGraph {
  void succeeded(DriverCall& call, const auto& args) {
    CreatesGraph::succeeded(call, args);
    inherit_nodes(call, key_of(*argument_at<0>(args)), argument<CUgraph, 1>(args));
  }
};

template <Resource kKind>
struct DestroysGraph : Releases<kKind> {
  // Before, since another thread can be given the handle at once.
  void before(DriverCall& call, const auto& args) {
    forget_nodes(call, key_of(argument_at<0>(args)));
    Releases<kKind>::before(call, args);
  }
};

struct AddsCopyNode : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    add_copy_context(call, key_of(argument<CUgraph, 1>(args)), argument<CUcontext, 5>(args));
  }
};

struct AddsChildGraph : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    inherit_nodes(call, key_of(argument<CUgraph, 1>(args)), argument<CUgraph, 4>(args));
  }
};

template <size_t kParametersIndex>
struct AddsNode : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    add(call, key_of(argument<CUgraph, 1>(args)), argument_at<kParametersIndex>(args));
  }

 private:
  static void add(DriverCall& call, Key graph, CUdeviceptr freed) {
    call.recorder().graph_memory.add_free(graph, freed, call.caller().stack);
  }

  template <class Parameters>
  static void add(DriverCall& call, Key graph, const Parameters* node) {
    if constexpr (requires { node->bytesize; }) {
      add_allocation_node(call, graph, node->dptr, node->bytesize, device_at(node->poolProps.location));
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      add(call, graph, &node->alloc);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      add(call, graph, node->free.dptr);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      add_copy_context(call, graph, node->memcpy.copyCtx);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET) {
      add_copy_context(call, graph, node->memset.ctx);
    } else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH) {
      inherit_nodes(call, graph, node->graph.graph);
      if (!moves_child(&node->graph)) return;
      call.recorder().graph_memory.merge(key_of(node->graph.graph), graph);
      forget_nodes(call, key_of(node->graph.graph));
      call.tracker().release_if_live(call.caller(), key_of(node->graph.graph));
    }
  }

  // The field follows the child's handle. Headers before CUDA 12.9 lack it, and those callers leave it zero.
  static bool moves_child(const void* parameters) {
    constexpr int kMove = 1;
    int ownership = 0;
    std::memcpy(&ownership, static_cast<const CUgraph*>(parameters) + 1, sizeof ownership);
    return ownership == kMove;
  }
};

// An exec dies with the contexts of its nodes, which need not be the current one.
struct CreatesExec : Creates<Resource::graph_exec> {
  void succeeded(DriverCall& call, const auto& args) {
    const Key exec = key_of(*argument<CUgraphExec*, 0>(args));
    CUgraph graph = argument<CUgraph, 1>(args);
    Allocates::succeeded(call, args);
    forget_nodes(call, exec);
    call.recorder().graph_memory.copy(key_of(graph), exec);
    call.recorder().graph_contexts.add(exec, contexts_of_nodes(call, graph));
  }
};

struct ReplacesExecNodes : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    call.recorder().graph_memory.copy(key_of(argument<CUgraph, 1>(args)), key_of(argument<CUgraphExec, 0>(args)));
  }
};

struct LaunchesGraph : Works {
  static constexpr bool kFrequent = true;

  template <class Hook>
  static CUresult run(Row& row, const void* origin, PFN_cuGraphLaunch_v10000 real, CUgraphExec exec, CUstream stream) {
    return DriverHook::run<Hook>(row, origin, real, exec, stream);
  }
  void before(DriverCall& call, const auto& args) {
    Works::before(call, args);
    if (call.recorder().graph_contexts.any_stranded()) [[unlikely]]
      fault = count_if_stranded(call, key_of(argument<CUgraphExec, 0>(args)));
  }
  void succeeded(DriverCall& call, const auto& args) {
    const Key exec = key_of(argument<CUgraphExec, 0>(args));
    call.tracker().incidents().withdraw(fault);
    call.recorder().graph_memory.launch(call.tracker(), call.caller_without_stack(), exec);
  }
  void failed(DriverCall& call, const auto& /*args*/, Result result) {
    if (fault) call.tracker().incidents().set_result(fault, result.code);
  }
  bool done_unless_it_fails(const DriverCall& call) const { return !fault && !call.recorder().graph_memory.in_use(); }

 private:
  [[gnu::noinline]] static model::CountedFault count_if_stranded(DriverCall& call, Key exec) {
    const ledger::Id ended = call.recorder().graph_contexts.stranded_by(exec);
    if (ended == 0) return {};
    const model::Caller caller = call.caller();
    const model::Tracker::Entry entry = call.tracker().find(exec);
    if (!entry.live()) return {};
    model::Subject subject = subject_of(*entry.node);
    subject.released = ended;
    return call.tracker().count_fault(caller, Kind::use_after_context_destroyed, subject, ledger::kNoResult);
  }

  model::CountedFault fault;  // counted before the launch, in which the driver crashes
};

}  // namespace gpuleak::hooks
