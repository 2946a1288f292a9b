// Checks the parameters that a call gives for a node, and turns them into an operation. Adding a node, changing it and
// changing it in an exec all take the same ones.
#pragma once
#include <cuda.h>

#include "tests/sim/driver/operation.h"

namespace sim {

// A null context means the current one.
CUresult make_operation(Operation* out, const CUDA_KERNEL_NODE_PARAMS_v1* kernel);
CUresult make_operation(Operation* out, const CUDA_KERNEL_NODE_PARAMS_v2* kernel);
CUresult make_operation(Operation* out, const Copy* copy, CUcontext context = nullptr);
CUresult make_operation(Operation* out, const Fill* fill, CUcontext context = nullptr);
CUresult make_operation(Operation* out, const HostCall* call);
CUresult make_operation(Operation* out, const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch);
// These two are passed as a bare event is.
CUresult make_operation(Operation* out, EventRecord record);
CUresult make_operation(Operation* out, EventWait wait);
#if CUDA_VERSION >= 12020
// Not for memory nodes or child graphs.
CUresult make_operation(Operation* out, const CUgraphNodeParams* node);
#endif

}  // namespace sim
