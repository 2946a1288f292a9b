// Contexts, and the stack of them that each thread has.
#pragma once
#include <cuda.h>

struct CUctx_st {
  CUdevice device = 0;
  unsigned flags = 0;
  unsigned long long id = 0;  // Zero while a primary context is inactive.
  unsigned retains = 0;
  bool is_primary = false;
  CUresult fault = CUDA_SUCCESS;
};

namespace sim {

// The calling thread's context, if it is alive and has not faulted.
CUresult usable_context(CUcontext* out);
CUresult require_context();

CUcontext current_context();
void make_current(CUcontext context);

// What dies with a context. Each is defined beside the resource that it sweeps.
void sweep_arrays(CUcontext context);
void sweep_events(CUcontext context);
void sweep_external_memory(CUcontext context);
void sweep_graph_execs(CUcontext context);
void sweep_host_registrations(CUcontext context);
void sweep_ipc_mappings(CUcontext context);
void sweep_links(CUcontext context);
void sweep_memory(CUcontext context);
void sweep_modules(CUcontext context);
void sweep_streams(CUcontext context);
void sweep_textures(CUcontext context);

}  // namespace sim
