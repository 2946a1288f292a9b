// The driver calls that the runtime makes. Like the real runtime, it asks cuGetProcAddress for each by the version
// that introduced the form it wants, so it gets the unsuffixed cuDevicePrimaryCtxRelease and cuDevicePrimaryCtxReset.
#pragma once
#include <cuda.h>
#include <cudaTypedefs.h>

#include "tests/sim/extensions.h"

// clang-format off
#define SIM_DRIVER_CALLS(X) \
  X(cuInit, 2000) \
  X(cuDriverGetVersion, 2020) \
  X(cuDeviceGetCount, 2000) \
  X(cuDeviceGet, 2000) \
  X(cuDeviceGetName, 2000) \
  X(cuDeviceGetUuid, 11040) \
  X(cuDeviceGetPCIBusId, 4010) \
  X(cuDeviceTotalMem, 3020) \
  X(cuDeviceGetAttribute, 2000) \
  X(cuDeviceCanAccessPeer, 4000) \
  X(cuDevicePrimaryCtxRetain, 7000) \
  X(cuDevicePrimaryCtxRelease, 7000) \
  X(cuDevicePrimaryCtxReset, 7000) \
  X(cuDevicePrimaryCtxSetFlags, 11000) \
  X(cuCtxGetCurrent, 4000) \
  X(cuCtxSetCurrent, 4000) \
  X(cuCtxGetDevice, 2000) \
  X(cuCtxGetApiVersion, 3020) \
  X(cuCtxGetFlags, 7000) \
  X(cuCtxSynchronize, 2000) \
  X(cuCtxGetLimit, 3010) \
  X(cuCtxSetLimit, 3010) \
  X(cuCtxSetCacheConfig, 3020) \
  X(cuCtxGetStreamPriorityRange, 5050) \
  X(cuCtxEnablePeerAccess, 4000) \
  X(cuCtxDisablePeerAccess, 4000) \
  X(cuMemAlloc, 3020) \
  X(cuMemAllocPitch, 3020) \
  X(cuMemAllocManaged, 6000) \
  X(cuMemFree, 3020) \
  X(cuMemHostAlloc, 2020) \
  X(cuMemFreeHost, 2000) \
  X(cuMemHostRegister, 6050) \
  X(cuMemHostUnregister, 4000) \
  X(cuMemHostGetDevicePointer, 3020) \
  X(cuMemHostGetFlags, 2030) \
  X(cuImportExternalMemory, 10000) \
  X(cuExternalMemoryGetMappedBuffer, 10000) \
  X(cuDestroyExternalMemory, 10000) \
  X(cuImportExternalSemaphore, 10000) \
  X(cuDestroyExternalSemaphore, 10000) \
  X(cuSignalExternalSemaphoresAsync, 10000) \
  X(cuWaitExternalSemaphoresAsync, 10000) \
  X(cuGraphicsGLRegisterBuffer, 3000) \
  X(cuGraphicsGLRegisterImage, 3000) \
  X(cuGraphicsUnregisterResource, 3000) \
  X(cuMemGetInfo, 3020) \
  X(cuMemAdvise, 8000) \
  X(cuMemPrefetchAsync, 8000) \
  X(cuPointerGetAttributes, 7000) \
  X(cuMemAllocAsync, 11020) \
  X(cuMemAllocFromPoolAsync, 11020) \
  X(cuMemFreeAsync, 11020) \
  X(cuMemPoolCreate, 11020) \
  X(cuMemPoolDestroy, 11020) \
  X(cuMemPoolGetAttribute, 11020) \
  X(cuMemPoolSetAttribute, 11020) \
  X(cuMemPoolSetAccess, 11020) \
  X(cuMemPoolTrimTo, 11020) \
  X(cuMemPoolExportToShareableHandle, 11020) \
  X(cuMemPoolImportFromShareableHandle, 11020) \
  X(cuMemPoolExportPointer, 11020) \
  X(cuMemPoolImportPointer, 11020) \
  X(cuDeviceGetDefaultMemPool, 11020) \
  X(cuDeviceGetMemPool, 11020) \
  X(cuDeviceSetMemPool, 11020) \
  X(cuIpcGetMemHandle, 4010) \
  X(cuIpcOpenMemHandle, 11000) \
  X(cuIpcCloseMemHandle, 4010) \
  X(cuIpcGetEventHandle, 4010) \
  X(cuIpcOpenEventHandle, 4010) \
  X(cuArray3DCreate, 3020) \
  X(cuArrayDestroy, 2000) \
  X(cuMipmappedArrayCreate, 5000) \
  X(cuMipmappedArrayDestroy, 5000) \
  X(cuMipmappedArrayGetLevel, 5000) \
  X(cuTexObjectCreate, 5000) \
  X(cuTexObjectDestroy, 5000) \
  X(cuSurfObjectCreate, 5000) \
  X(cuSurfObjectDestroy, 5000) \
  X(cuMemcpy, 4000) \
  X(cuMemcpyHtoD, 3020) \
  X(cuMemcpyDtoH, 3020) \
  X(cuMemcpyDtoD, 3020) \
  X(cuMemcpyAsync, 4000) \
  X(cuMemcpyHtoDAsync, 3020) \
  X(cuMemcpyDtoHAsync, 3020) \
  X(cuMemcpyDtoDAsync, 3020) \
  X(cuMemcpy3D, 3020) \
  X(cuMemcpy3DAsync, 3020) \
  X(cuMemsetD8, 3020) \
  X(cuMemsetD8Async, 3020) \
  X(cuMemsetD2D8, 3020) \
  X(cuMemsetD2D8Async, 3020) \
  X(cuStreamCreate, 2000) \
  X(cuStreamCreateWithPriority, 5050) \
  X(cuStreamDestroy, 4000) \
  X(cuStreamSynchronize, 2000) \
  X(cuStreamQuery, 2000) \
  X(cuStreamGetFlags, 5050) \
  X(cuStreamGetPriority, 5050) \
  X(cuStreamSetAttribute, 11000) \
  X(cuStreamUpdateCaptureDependencies, 11030) \
  X(cuStreamGetId, 12000) \
  X(cuStreamWaitEvent, 3020) \
  X(cuStreamAddCallback, 5000) \
  X(cuStreamAttachMemAsync, 6000) \
  X(cuStreamBeginCapture, 10010) \
  X(cuStreamEndCapture, 10000) \
  X(cuStreamIsCapturing, 10000) \
  X(cuStreamGetCaptureInfo, 11030) \
  X(cuThreadExchangeStreamCaptureMode, 10010) \
  X(cuEventCreate, 2000) \
  X(cuEventDestroy, 4000) \
  X(cuEventRecord, 2000) \
  X(cuEventRecordWithFlags, 11010) \
  X(cuEventQuery, 2000) \
  X(cuEventSynchronize, 2000) \
  X(cuEventElapsedTime, 2000) \
  X(cuGraphCreate, 10000) \
  X(cuGraphClone, 10000) \
  X(cuGraphDestroy, 10000) \
  X(cuGraphAddEmptyNode, 10000) \
  X(cuGraphAddKernelNode, 12000) \
  X(cuGraphAddMemcpyNode, 10000) \
  X(cuGraphAddMemsetNode, 10000) \
  X(cuGraphAddHostNode, 10000) \
  X(cuGraphAddChildGraphNode, 10000) \
  X(cuGraphAddEventRecordNode, 11010) \
  X(cuGraphAddEventWaitNode, 11010) \
  X(cuGraphAddMemAllocNode, 11040) \
  X(cuGraphAddMemFreeNode, 11040) \
  X(cuGraphAddDependencies, 10000) \
  X(cuGraphGetNodes, 10000) \
  X(cuGraphNodeGetType, 10000) \
  X(cuGraphDestroyNode, 10000) \
  X(cuGraphNodeFindInClone, 10000) \
  X(cuGraphKernelNodeGetParams, 12000) \
  X(cuGraphKernelNodeSetParams, 12000) \
  X(cuGraphMemcpyNodeGetParams, 10000) \
  X(cuGraphMemcpyNodeSetParams, 10000) \
  X(cuGraphMemsetNodeGetParams, 10000) \
  X(cuGraphMemsetNodeSetParams, 10000) \
  X(cuGraphHostNodeGetParams, 10000) \
  X(cuGraphHostNodeSetParams, 10000) \
  X(cuGraphEventRecordNodeGetEvent, 11010) \
  X(cuGraphEventRecordNodeSetEvent, 11010) \
  X(cuGraphEventWaitNodeGetEvent, 11010) \
  X(cuGraphEventWaitNodeSetEvent, 11010) \
  X(cuGraphMemAllocNodeGetParams, 11040) \
  X(cuGraphMemFreeNodeGetParams, 11040) \
  X(cuGraphChildGraphNodeGetGraph, 10000) \
  X(cuGraphInstantiateWithFlags, 11040) \
  X(cuGraphExecUpdate, 12000) \
  X(cuGraphExecKernelNodeSetParams, 12000) \
  X(cuGraphExecMemcpyNodeSetParams, 10020) \
  X(cuGraphExecMemsetNodeSetParams, 10020) \
  X(cuGraphExecHostNodeSetParams, 10020) \
  X(cuGraphExecChildGraphNodeSetParams, 11010) \
  X(cuGraphExecEventRecordNodeSetEvent, 11010) \
  X(cuGraphExecEventWaitNodeSetEvent, 11010) \
  X(cuGraphNodeSetEnabled, 11060) \
  X(cuGraphNodeGetEnabled, 11060) \
  X(cuGraphExecGetFlags, 12000) \
  X(cuGraphExecDestroy, 10000) \
  X(cuGraphUpload, 11010) \
  X(cuGraphLaunch, 10000) \
  X(cuDeviceGetGraphMemAttribute, 11040) \
  X(cuDeviceGraphMemTrim, 11040) \
  X(cuLibraryLoadData, 12000) \
  X(cuLibraryLoadFromFile, 12000) \
  X(cuLibraryUnload, 12000) \
  X(cuLibraryGetKernel, 12000) \
  X(cuKernelGetFunction, 12000) \
  X(cuLaunchKernel, 4000) \
  X(cuLaunchKernelEx, 11060) \
  X(cuLaunchCooperativeKernel, 9000) \
  X(cuLaunchHostFunc, 10000)

#if CUDA_VERSION >= 13000
#define SIM_RECENT_DRIVER_CALLS(X) \
  X(cuGraphAddNode, 12030) \
  X(cuGraphNodeSetParams, 12020) \
  X(cuGraphExecNodeSetParams, 12020) \
  X(cuStreamBeginCaptureToGraph, 12030) \
  X(cuStreamGetDevice, 12080) \
  X(cuMemcpyBatchAsync, 13000) \
  X(cuMemGetDefaultMemPool, 13000) \
  X(cuMemGetMemPool, 13000) \
  X(cuMemSetMemPool, 13000)
#elif CUDA_VERSION >= 12030
#define SIM_RECENT_DRIVER_CALLS(X) \
  X(cuGraphAddNode, 12030) \
  X(cuGraphNodeSetParams, 12020) \
  X(cuGraphExecNodeSetParams, 12020) \
  X(cuStreamBeginCaptureToGraph, 12030)
#else
#define SIM_RECENT_DRIVER_CALLS(X)
#endif
// clang-format on

namespace sim {

// cudaTypedefs.h has only the per-thread form of this one in some versions.
using InstantiateWithParams = CUresult (*)(CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*);

// It declares the first versions of these two only for NVIDIA's own builds.
using PFN_cuDevicePrimaryCtxRelease_v7000 = PFN_cuDevicePrimaryCtxRelease_v11000;
using PFN_cuDevicePrimaryCtxReset_v7000 = PFN_cuDevicePrimaryCtxReset_v11000;

// The header that has these needs OpenGL's.
using PFN_cuGraphicsGLRegisterBuffer_v3000 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned);
using PFN_cuGraphicsGLRegisterImage_v3000 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned, unsigned);

struct Driver {
#define SIM_DECLARE(name, version) PFN_##name##_v##version name;
  SIM_DRIVER_CALLS(SIM_DECLARE)
  SIM_RECENT_DRIVER_CALLS(SIM_DECLARE)
#undef SIM_DECLARE
  InstantiateWithParams cuGraphInstantiateWithParams;
  decltype(&::cuSimCheckState) cuSimCheckState;
  decltype(&::cuSimCheckKernel) cuSimCheckKernel;
  PFN_cuGetProcAddress_v12000 get_proc_address;
  cuuint64_t stream_flag;  // Which default stream these calls use.
};

// Opens libcuda.so.1 and fills both tables.
bool load_driver(Driver* legacy, Driver* per_thread);

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace sim
