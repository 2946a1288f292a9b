// The nodes of graphs and execs, whose parameters the runtime puts in the driver's terms.
#include "tests/sim/runtime/copy.h"
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

using std::size_t;
using Dependencies = const CUgraphNode*;

CUcontext context_of_thread(const Driver& driver) {
  CUcontext context = nullptr;
  driver.cuCtxGetCurrent(&context);
  return context;
}

// Takes either version of each structure.
template <class From, class To>
CUresult translate_kernel(const Driver& driver, const From* launch, To* out) {
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  CUfunction kernel = nullptr;
  SIM_TRY(find_kernel(driver, launch->func, &kernel));
  const auto& grid = launch->gridDim;
  const auto& block = launch->blockDim;
  *out = {nullptr,
          grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          launch->sharedMemBytes,
          launch->kernelParams,
          launch->extra,
          reinterpret_cast<CUkernel>(kernel),
          context_of_thread(driver)};
  return CUDA_SUCCESS;
}

CUresult add_kernel_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, size_t count,
                         const cudaKernelNodeParams* launch) {
  CUDA_KERNEL_NODE_PARAMS translated{};
  SIM_TRY(translate_kernel(driver, launch, &translated));
  return driver.cuGraphAddKernelNode(out, graph, after, count, &translated);
}

CUresult set_kernel_node(const Driver& driver, CUgraphNode node, const cudaKernelNodeParams* launch) {
  CUDA_KERNEL_NODE_PARAMS translated{};
  SIM_TRY(translate_kernel(driver, launch, &translated));
  return driver.cuGraphKernelNodeSetParams(node, &translated);
}

CUresult set_exec_kernel_node(const Driver& driver, CUgraphExec exec, CUgraphNode node,
                              const cudaKernelNodeParams* launch) {
  CUDA_KERNEL_NODE_PARAMS translated{};
  SIM_TRY(translate_kernel(driver, launch, &translated));
  return driver.cuGraphExecKernelNodeSetParams(exec, node, &translated);
}

// The host function is not kept, so this gives the kernel's handle, which can be passed back.
CUresult get_kernel_node(const Driver& driver, CUgraphNode node, cudaKernelNodeParams* out) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  CUDA_KERNEL_NODE_PARAMS kept{};
  SIM_TRY(driver.cuGraphKernelNodeGetParams(node, &kept));
  *out = {kept.kern,
          {kept.gridDimX, kept.gridDimY, kept.gridDimZ},
          {kept.blockDimX, kept.blockDimY, kept.blockDimZ},
          kept.sharedMemBytes,
          kept.kernelParams,
          nullptr};
  return CUDA_SUCCESS;
}

CUresult add_copy_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, size_t count,
                       const cudaMemcpy3DParms* box) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D translated = translate_box(*box);
  return driver.cuGraphAddMemcpyNode(out, graph, after, count, &translated, context_of_thread(driver));
}

CUresult set_copy_node(const Driver& driver, CUgraphNode node, const cudaMemcpy3DParms* box) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D translated = translate_box(*box);
  return driver.cuGraphMemcpyNodeSetParams(node, &translated);
}

CUresult set_exec_copy_node(const Driver& driver, CUgraphExec exec, CUgraphNode node, const cudaMemcpy3DParms* box) {
  if (!box) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D translated = translate_box(*box);
  return driver.cuGraphExecMemcpyNodeSetParams(exec, node, &translated, context_of_thread(driver));
}

void* pointer_of(CUmemorytype type, const void* host, CUdeviceptr device) {
  return type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : reinterpret_cast<void*>(device);
}

CUresult get_copy_node(const Driver& driver, CUgraphNode node, cudaMemcpy3DParms* out) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  CUDA_MEMCPY3D box{};
  SIM_TRY(driver.cuGraphMemcpyNodeGetParams(node, &box));
  out->srcArray = reinterpret_cast<cudaArray_t>(box.srcArray);
  out->srcPos = {box.srcXInBytes, box.srcY, box.srcZ};
  out->srcPtr = {pointer_of(box.srcMemoryType, box.srcHost, box.srcDevice), box.srcPitch, 0, box.srcHeight};
  out->dstArray = reinterpret_cast<cudaArray_t>(box.dstArray);
  out->dstPos = {box.dstXInBytes, box.dstY, box.dstZ};
  out->dstPtr = {pointer_of(box.dstMemoryType, box.dstHost, box.dstDevice), box.dstPitch, 0, box.dstHeight};
  out->extent = {box.WidthInBytes, box.Height, box.Depth};
  out->kind = cudaMemcpyDefault;
  return CUDA_SUCCESS;
}

cudaMemcpy3DParms row_box(void* to, void* from, size_t bytes) {
  cudaMemcpy3DParms box{};
  box.dstPtr.ptr = to;
  box.srcPtr.ptr = from;
  box.extent = {bytes, 1, 1};
  return box;
}

CUresult add_row_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, size_t count, void* to,
                      void* from, size_t bytes) {
  const cudaMemcpy3DParms box = row_box(to, from, bytes);
  return add_copy_node(driver, out, graph, after, count, &box);
}

CUresult set_row_node(const Driver& driver, CUgraphNode node, void* to, void* from, size_t bytes) {
  const cudaMemcpy3DParms box = row_box(to, from, bytes);
  return set_copy_node(driver, node, &box);
}

CUresult set_exec_row_node(const Driver& driver, CUgraphExec exec, CUgraphNode node, void* to, void* from,
                           size_t bytes) {
  const cudaMemcpy3DParms box = row_box(to, from, bytes);
  return set_exec_copy_node(driver, exec, node, &box);
}

CUresult add_fill_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, size_t count,
                       const CUDA_MEMSET_NODE_PARAMS* parameters) {
  return driver.cuGraphAddMemsetNode(out, graph, after, count, parameters, context_of_thread(driver));
}

CUresult set_exec_fill_node(const Driver& driver, CUgraphExec exec, CUgraphNode node,
                            const CUDA_MEMSET_NODE_PARAMS* parameters) {
  return driver.cuGraphExecMemsetNodeSetParams(exec, node, parameters, context_of_thread(driver));
}

#if CUDART_VERSION >= 12030
// Nodes of other types have the driver's layout. They are passed in place, since some have outputs.
template <class Call>
CUresult with_translated(const Driver& driver, cudaGraphNodeParams* node, Call call) {
  if (!node) return CUDA_ERROR_INVALID_VALUE;
  CUgraphNodeParams out{};
  out.type = static_cast<CUgraphNodeType>(node->type);
  if (node->type == cudaGraphNodeTypeKernel) {
    SIM_TRY(translate_kernel(driver, &node->kernel, &out.kernel));
  } else if (node->type == cudaGraphNodeTypeMemcpy) {
    out.memcpy.copyParams = translate_box(node->memcpy.copyParams);
    out.memcpy.copyCtx = context_of_thread(driver);
  } else if (node->type == cudaGraphNodeTypeMemset) {
    const auto& given = node->memset;
    out.memset = {address_of(given.dst),    given.pitch, given.value, given.elementSize, given.width, given.height,
                  context_of_thread(driver)};
  } else {
    return call(reinterpret_cast<CUgraphNodeParams*>(node));
  }
  return call(&out);
}

CUresult add_any_node(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after,
                      const CUgraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
  return with_translated(driver, parameters, [&](CUgraphNodeParams* translated) {
    return driver.cuGraphAddNode(out, graph, after, edges, count, translated);
  });
}

CUresult set_any_node(const Driver& driver, CUgraphNode node, cudaGraphNodeParams* parameters) {
  return with_translated(driver, parameters,
                         [&](CUgraphNodeParams* translated) { return driver.cuGraphNodeSetParams(node, translated); });
}

CUresult set_any_exec_node(const Driver& driver, CUgraphExec exec, CUgraphNode node, cudaGraphNodeParams* parameters) {
  return with_translated(driver, parameters, [&](CUgraphNodeParams* translated) {
    return driver.cuGraphExecNodeSetParams(exec, node, translated);
  });
}

#if CUDART_VERSION < 13000
CUresult add_any_node_v1(const Driver& driver, CUgraphNode* out, CUgraph graph, Dependencies after, size_t count,
                         cudaGraphNodeParams* parameters) {
  return add_any_node(driver, out, graph, after, nullptr, count, parameters);
}
#endif
#endif

}  // namespace

SIM_EXPORT(cudaGraphAddKernelNode, first, add_kernel_node);
SIM_EXPORT(cudaGraphAddMemcpyNode, first, add_copy_node);
SIM_EXPORT(cudaGraphAddMemcpyNode1D, first, add_row_node);
SIM_EXPORT(cudaGraphAddMemsetNode, first, add_fill_node);
SIM_EXPORT(cudaGraphAddEmptyNode, first, SIM_SAME_AS(cuGraphAddEmptyNode));
SIM_EXPORT(cudaGraphAddHostNode, first, SIM_SAME_AS(cuGraphAddHostNode));
SIM_EXPORT(cudaGraphAddChildGraphNode, first, SIM_SAME_AS(cuGraphAddChildGraphNode));
SIM_EXPORT(cudaGraphAddEventRecordNode, first, SIM_SAME_AS(cuGraphAddEventRecordNode));
SIM_EXPORT(cudaGraphAddEventWaitNode, first, SIM_SAME_AS(cuGraphAddEventWaitNode));
SIM_EXPORT(cudaGraphAddMemAllocNode, first, SIM_SAME_AS(cuGraphAddMemAllocNode));
SIM_EXPORT(cudaGraphAddMemFreeNode, first, SIM_SAME_AS(cuGraphAddMemFreeNode));

SIM_EXPORT(cudaGraphKernelNodeGetParams, on_demand, get_kernel_node);
SIM_EXPORT(cudaGraphMemcpyNodeGetParams, on_demand, get_copy_node);
SIM_EXPORT(cudaGraphNodeGetType, on_demand, SIM_SAME_AS(cuGraphNodeGetType));
SIM_EXPORT(cudaGraphMemsetNodeGetParams, on_demand, SIM_SAME_AS(cuGraphMemsetNodeGetParams));
SIM_EXPORT(cudaGraphHostNodeGetParams, on_demand, SIM_SAME_AS(cuGraphHostNodeGetParams));
SIM_EXPORT(cudaGraphEventRecordNodeGetEvent, on_demand, SIM_SAME_AS(cuGraphEventRecordNodeGetEvent));
SIM_EXPORT(cudaGraphEventWaitNodeGetEvent, on_demand, SIM_SAME_AS(cuGraphEventWaitNodeGetEvent));
SIM_EXPORT(cudaGraphMemAllocNodeGetParams, on_demand, SIM_SAME_AS(cuGraphMemAllocNodeGetParams));
SIM_EXPORT(cudaGraphMemFreeNodeGetParams, on_demand, SIM_SAME_AS(cuGraphMemFreeNodeGetParams));
SIM_EXPORT(cudaGraphChildGraphNodeGetGraph, on_demand, SIM_SAME_AS(cuGraphChildGraphNodeGetGraph));
SIM_EXPORT(cudaGraphNodeGetEnabled, on_demand, SIM_SAME_AS(cuGraphNodeGetEnabled));

SIM_EXPORT(cudaGraphKernelNodeSetParams, first, set_kernel_node);
SIM_EXPORT(cudaGraphMemcpyNodeSetParams, first, set_copy_node);
SIM_EXPORT(cudaGraphMemcpyNodeSetParams1D, first, set_row_node);
SIM_EXPORT(cudaGraphMemsetNodeSetParams, first, SIM_SAME_AS(cuGraphMemsetNodeSetParams));
SIM_EXPORT(cudaGraphHostNodeSetParams, first, SIM_SAME_AS(cuGraphHostNodeSetParams));
SIM_EXPORT(cudaGraphEventRecordNodeSetEvent, first, SIM_SAME_AS(cuGraphEventRecordNodeSetEvent));
SIM_EXPORT(cudaGraphEventWaitNodeSetEvent, first, SIM_SAME_AS(cuGraphEventWaitNodeSetEvent));

SIM_EXPORT(cudaGraphExecKernelNodeSetParams, first, set_exec_kernel_node);
SIM_EXPORT(cudaGraphExecMemcpyNodeSetParams, first, set_exec_copy_node);
SIM_EXPORT(cudaGraphExecMemcpyNodeSetParams1D, first, set_exec_row_node);
SIM_EXPORT(cudaGraphExecMemsetNodeSetParams, first, set_exec_fill_node);
SIM_EXPORT(cudaGraphExecHostNodeSetParams, first, SIM_SAME_AS(cuGraphExecHostNodeSetParams));
SIM_EXPORT(cudaGraphExecChildGraphNodeSetParams, first, SIM_SAME_AS(cuGraphExecChildGraphNodeSetParams));
SIM_EXPORT(cudaGraphExecEventRecordNodeSetEvent, first, SIM_SAME_AS(cuGraphExecEventRecordNodeSetEvent));
SIM_EXPORT(cudaGraphExecEventWaitNodeSetEvent, first, SIM_SAME_AS(cuGraphExecEventWaitNodeSetEvent));
SIM_EXPORT(cudaGraphNodeSetEnabled, first, SIM_SAME_AS(cuGraphNodeSetEnabled));

#if CUDART_VERSION >= 12030
SIM_EXPORT(cudaGraphNodeSetParams, first, set_any_node);
SIM_EXPORT(cudaGraphExecNodeSetParams, first, set_any_exec_node);
#if CUDART_VERSION >= 13000
SIM_EXPORT(cudaGraphAddNode, first, add_any_node);
#else
SIM_EXPORT(cudaGraphAddNode, first, add_any_node_v1);
SIM_EXPORT(cudaGraphAddNode_v2, first, add_any_node);
#endif
#endif

}  // namespace sim
