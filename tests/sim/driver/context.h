// Contexts, and the stack of them that each thread has.
#pragma once
#include <cuda.h>

#include <array>
#include <cstddef>

namespace sim {

// A legacy queue and the blocking ones of its context wait for one another. All of a context's wait for a barrier.
enum class QueueKind { non_blocking, blocking, legacy, barrier };
inline constexpr std::size_t kQueueKinds = 4;

}  // namespace sim

struct CUctx_st {
  CUdevice device = 0;
  unsigned flags = 0;
  unsigned long long id = 0;  // Zero while a primary context is inactive.
  unsigned retains = 0;
  bool is_primary = false;
  CUresult raised_fault = CUDA_SUCCESS;
  CUresult known_fault = CUDA_SUCCESS;
  CUcontext primary = nullptr;  // Of a green context: the owner of all but its streams and kernel nodes.
  unsigned greens = 0;          // Of a primary context: how many of its retains are green contexts'.
  std::array<unsigned, sim::kQueueKinds> busy_queues{};
};

namespace sim {

// The calling thread's context, or a green one's primary, if it is alive and has not faulted.
CUresult usable_context(CUcontext* out);
CUresult require_context();

CUcontext current_context();
void make_current(CUcontext context);
CUresult check_alive(CUcontext context);
inline CUcontext owner_of(CUcontext context) { return context && context->primary ? context->primary : context; }

// A kernel raises a fault when it runs. The host learns of it at its next wait, and from then on every call fails.
// These take a context that is not green.
void raise_fault(CUcontext context, CUresult fault);
CUresult raised_fault(CUcontext context);
CUresult learn_of_fault(CUcontext context);
CUresult known_fault(CUcontext context);

CUresult create_green_context(CUcontext* out, CUdevice device);
CUresult destroy_green_context(CUcontext green);

// What dies with a context. Each is defined beside the resource that it sweeps.
void sweep_arrays(CUcontext context);
void sweep_default_streams(CUcontext context);
void sweep_events(CUcontext context);
void sweep_interop(CUcontext context);
void sweep_graph_execs(CUcontext context);
void sweep_host_registrations(CUcontext context);
void sweep_ipc_mappings(CUcontext context);
void sweep_links(CUcontext context);
void sweep_memory(CUcontext context);
void sweep_modules(CUcontext context);
void sweep_streams(CUcontext context);
void sweep_textures(CUcontext context);

}  // namespace sim
