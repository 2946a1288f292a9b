// Graphs, captures, and stream-ordered memory, which a capture turns into graph nodes.
#pragma once
#include <cstring>

#include "interpose/hooks/basic_hooks.h"
#include "interpose/hooks/use_hooks.h"

namespace gpuleak::hooks {

inline Key key_of(CUgraph graph) { return {Resource::graph, bits_of(graph)}; }
inline Key key_of(CUgraphExec exec) { return {Resource::graph_exec, bits_of(exec)}; }

// Only of a stream that is not dead.
inline CUgraph graph_behind(DriverCall& call, CUstream stream) {
  const bool possible = call.recorder().captures.ever_begun() && !call.has_pending_faults();
  return possible ? capturing_graph(stream, call.row.per_thread_stream) : nullptr;
}

struct AllocatesInStream : Allocates<Resource::pool_memory, SizeAt<1>> {
  void succeeded(DriverCall& call, const auto& args) {
    CUgraph graph = graph_behind(call, argument_of<CUstream>(args));
    if (graph == nullptr) return Allocates::succeeded(call, args);
    call.recorder().graph_memory.add_allocation(key_of(graph), output_of(args), argument<size_t, 1>(args),
                                                call.current_device(), call.caller().stack,
                                                recorder::this_thread.keep_depth > 0);
  }
};

struct FreesInStream : Releases<Resource::pool_memory, Resource::device_memory, Resource::graph_memory> {
  void before(DriverCall& call, const auto& args) {
    graph = graph_behind(call, argument<CUstream, 1>(args));
    if (graph == nullptr) Releases::before(call, args);
  }
  void succeeded(DriverCall& call, const auto& args) {
    if (graph == nullptr) return Releases::succeeded(call, args);
    call.recorder().graph_memory.add_free(key_of(graph), argument<CUdeviceptr, 0>(args), call.caller().stack);
  }
  void failed(DriverCall& call, const auto& args, Result result) {
    if (graph != nullptr) Releases::before(call, args);
    Releases::failed(call, args, result);
  }
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return graph == nullptr && release.is_routine(); }

  CUgraph graph = nullptr;
};

struct CreatesGraph : Creates<Resource::graph> {
  void succeeded(DriverCall& call, const auto& args) {
    call.recorder().graph_memory.forget(key_of(*argument_at<0>(args)));
    Allocates::succeeded(call, args);
  }
};

template <Resource kKind>
struct DestroysGraph : Releases<kKind> {
  // Before, since another thread can be given the handle at once.
  void before(DriverCall& call, const auto& args) {
    call.recorder().graph_memory.forget(key_of(argument_at<0>(args)));
    Releases<kKind>::before(call, args);
  }
};

struct BeginsCapture : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    call.recorder().captures.begin();
    // An invalidated capture may have left nodes under this handle.
    if (CUgraph graph = graph_behind(call, argument<CUstream, 0>(args))) {
      call.recorder().graph_memory.forget(key_of(graph));
      call.recorder().captures.take_borrowed(bits_of(graph));
    }
  }
};

struct BeginsCaptureToGraph : DriverHook {
  void succeeded(DriverCall& call, const auto& args) {
    call.recorder().captures.begin_into(bits_of(argument<CUgraph, 1>(args)));
  }
};

struct EndsCapture : DriverHook {
  static constexpr Resource kResource = Resource::graph;

  void succeeded(DriverCall& call, const auto& args) {
    const CUgraph* graph = argument<CUgraph*, 1>(args);
    if (graph == nullptr || call.recorder().captures.take_borrowed(bits_of(*graph))) return;
    call.acquire({.resource = kResource, .address = bits_of(*graph)});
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
      call.recorder().graph_memory.add_allocation(graph, node->dptr, node->bytesize,
                                                  static_cast<int16_t>(node->poolProps.location.id),
                                                  call.caller().stack, recorder::this_thread.keep_depth > 0);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      add(call, graph, &node->alloc);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      add(call, graph, node->free.dptr);
    } else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH && moves_child(&node->graph)) {
      call.recorder().graph_memory.merge(key_of(node->graph.graph), graph);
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

struct Instantiates : Creates<Resource::graph_exec> {
  void succeeded(DriverCall& call, const auto& args) {
    Allocates::succeeded(call, args);
    call.recorder().graph_memory.copy(key_of(argument<CUgraph, 1>(args)), key_of(*argument<CUgraphExec*, 0>(args)));
  }
};

struct UpdatesExec : DriverHook {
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
  void succeeded(DriverCall& call, const auto& args) {
    const Key exec = key_of(argument<CUgraphExec, 0>(args));
    call.recorder().graph_memory.launch(call.tracker(), call.caller_without_stack(), exec);
  }
  bool done_unless_it_fails(const DriverCall& call) const { return !call.recorder().graph_memory.in_use(); }
};

}  // namespace gpuleak::hooks
