#include "tests/sim/driver/node_parameters.h"

#include <utility>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/event.h"
#include "tests/sim/driver/export.h"

namespace sim {
namespace {

template <class Work>
CUresult store_work(Operation* out, CUgraphNodeType type, CUcontext context, Work work) {
  *out = {type, context ? context : current_context(), std::move(work)};
  return CUDA_SUCCESS;
}

// Every version of the structure begins alike. Functions belong to no context here, so a kernel runs in the one given.
template <class Parameters>
CUresult make_kernel_operation(Operation* out, const Parameters& node, CUkernel kernel, CUcontext context) {
  Launch launch;
  SIM_TRY(make_launch({node.func, node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
                       node.blockDimZ, node.sharedMemBytes, node.kernelParams, node.extra, kernel, nullptr},
                      &launch));
  return store_work(out, CU_GRAPH_NODE_TYPE_KERNEL, node.func ? nullptr : context, std::move(launch));
}

template <class Parameters>
CUresult make_batch_operation(Operation* out, const Parameters& batch) {
  ValueOperations operations;
  SIM_TRY(make_value_operations(batch.paramArray, batch.count, true, &operations));
  return store_work(out, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, batch.ctx, std::move(operations));
}

}  // namespace

CUresult make_operation(Operation* out, const CUDA_KERNEL_NODE_PARAMS_v1* kernel) {
  return kernel ? make_kernel_operation(out, *kernel, nullptr, nullptr) : CUDA_ERROR_INVALID_VALUE;
}

CUresult make_operation(Operation* out, const CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  return kernel ? make_kernel_operation(out, *kernel, kernel->kern, kernel->ctx) : CUDA_ERROR_INVALID_VALUE;
}

CUresult make_operation(Operation* out, const Copy* copy, CUcontext context) {
  SIM_TRY(copy ? check_copy(*copy, true) : CUDA_ERROR_INVALID_VALUE);
  return store_work(out, CU_GRAPH_NODE_TYPE_MEMCPY, context, *copy);
}

CUresult make_operation(Operation* out, const Fill* fill, CUcontext context) {
  SIM_TRY(fill ? check_fill(*fill, true) : CUDA_ERROR_INVALID_VALUE);
  return store_work(out, CU_GRAPH_NODE_TYPE_MEMSET, context, *fill);
}

CUresult make_operation(Operation* out, const HostCall* call) {
  if (!call || !call->fn) return CUDA_ERROR_INVALID_VALUE;
  return store(out, Operation{.type = CU_GRAPH_NODE_TYPE_HOST, .work = *call});
}

CUresult make_operation(Operation* out, const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  return batch ? make_batch_operation(out, *batch) : CUDA_ERROR_INVALID_VALUE;
}

CUresult make_operation(Operation* out, EventRecord record) {
  SIM_TRY(check_event(record.event));
  return store(out, Operation{.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .work = record});
}

CUresult make_operation(Operation* out, EventWait wait) {
  SIM_TRY(check_event(wait.event));
  return store(out, Operation{.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .work = wait});
}

#if CUDA_VERSION >= 12020
CUresult make_operation(Operation* out, const CUgraphNodeParams* node) {
  if (!node) return CUDA_ERROR_INVALID_VALUE;
  switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return make_kernel_operation(out, node->kernel, node->kernel.kern, node->kernel.ctx);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return make_operation(out, &node->memcpy.copyParams, node->memcpy.copyCtx);
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      const auto& given = node->memset;
      const Fill fill{given.dst, given.pitch, given.value, given.elementSize, given.width, given.height};
      return make_operation(out, &fill, given.ctx);
    }
    case CU_GRAPH_NODE_TYPE_HOST: {
      const HostCall call{node->host.fn, node->host.userData};
      return make_operation(out, &call);
    }
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return make_batch_operation(out, node->memOp);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return make_operation(out, EventRecord{node->eventRecord.event});
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return make_operation(out, EventWait{node->eventWait.event});
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_GRAPH: return CUDA_ERROR_NOT_SUPPORTED;
    default: return store(out, Operation{node->type});
  }
}
#endif

}  // namespace sim
