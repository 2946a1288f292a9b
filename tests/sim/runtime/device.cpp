// Devices, errors and the way to the driver's entry points.
#include <utility>

#include "tests/sim/runtime/export.h"
#include "tests/sim/statuses.h"

namespace sim {
namespace {

CUresult get_device(const Driver& driver, int* out) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  *out = current_device(driver);
  return CUDA_SUCCESS;
}

CUresult init_device(const Driver& driver, int device) {
  const CUdevice previous = current_device(driver);
  CUcontext context = nullptr;
  SIM_TRY(driver.cuCtxGetCurrent(&context));
  SIM_TRY(bind_primary_context(driver, device));
  return previous == device ? CUDA_SUCCESS : driver.cuCtxSetCurrent(context);
}

CUresult do_nothing(const Driver& /*driver*/) { return CUDA_SUCCESS; }

CUresult reset(const Driver& driver) { return driver.cuDevicePrimaryCtxReset(current_device(driver)); }

CUresult set_flags(const Driver& driver, unsigned flags) {
  return driver.cuDevicePrimaryCtxSetFlags(current_device(driver), flags);
}

CUresult get_properties(const Driver& driver, cudaDeviceProp* out, int device) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  *out = {};
  SIM_TRY(driver.cuDeviceGetName(out->name, sizeof out->name, device));
  SIM_TRY(driver.cuDeviceGetUuid(&out->uuid, device));
  SIM_TRY(driver.cuDeviceTotalMem(&out->totalGlobalMem, device));
  const std::pair<int*, CUdevice_attribute> fields[] = {
      {&out->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&out->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&out->multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&out->warpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
      {&out->maxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {&out->pciBusID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
      {&out->canMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
      {&out->managedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
      {&out->unifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
      {&out->memoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
  };
  for (const auto& [field, attribute] : fields) SIM_TRY(driver.cuDeviceGetAttribute(field, attribute, device));
  return CUDA_SUCCESS;
}

CUresult enable_peer_access(const Driver& driver, int peer, unsigned flags) {
  SIM_TRY(driver.cuDeviceGet(&peer, peer));
  return driver.cuCtxEnablePeerAccess(nullptr, flags);
}

CUresult disable_peer_access(const Driver& driver, int peer) {
  SIM_TRY(driver.cuDeviceGet(&peer, peer));
  return driver.cuCtxDisablePeerAccess(nullptr);
}

CUresult entry_point_by_version(const Driver& driver, const char* name, void** out, unsigned version,
                                unsigned long long flags, CUdriverProcAddressQueryResult* outcome) {
  return driver.get_proc_address(name, out, static_cast<int>(version), flags ? flags : driver.stream_flag, outcome);
}

CUresult entry_point(const Driver& driver, const char* name, void** out, unsigned long long flags,
                     CUdriverProcAddressQueryResult* outcome) {
  return entry_point_by_version(driver, name, out, CUDART_VERSION, flags, outcome);
}

const char* status_text(cudaError_t error, const char* Status::*text) {
  const Status* status = find_status(error);
  return status ? status->*text : "unrecognized error code";
}

}  // namespace

SIM_EXPORT(cudaGetDeviceCount, on_demand, SIM_SAME_AS(cuDeviceGetCount));
SIM_EXPORT(cudaGetDevice, on_demand, get_device);
SIM_EXPORT(cudaSetDevice, on_demand, bind_primary_context);
SIM_EXPORT(cudaInitDevice, on_demand, init_device);
SIM_EXPORT(cudaDeviceReset, on_demand, reset);
SIM_EXPORT(cudaDeviceSynchronize, first, SIM_SAME_AS(cuCtxSynchronize));
#if CUDART_VERSION < 13000
SIM_EXPORT(cudaThreadExit, on_demand, reset);
SIM_EXPORT(cudaThreadSynchronize, first, SIM_SAME_AS(cuCtxSynchronize));
SIM_EXPORT(cudaGetDeviceProperties_v2, on_demand, get_properties);
#endif
SIM_EXPORT(cudaGetDeviceProperties, on_demand, get_properties);
SIM_EXPORT(cudaSetDeviceFlags, on_demand, set_flags);
SIM_EXPORT(cudaGetDeviceFlags, on_demand, SIM_SAME_AS(cuCtxGetFlags));
SIM_EXPORT(cudaDeviceGetAttribute, on_demand, SIM_SAME_AS(cuDeviceGetAttribute));
SIM_EXPORT(cudaDeviceGetPCIBusId, on_demand, SIM_SAME_AS(cuDeviceGetPCIBusId));
SIM_EXPORT(cudaProfilerStart, first, do_nothing);
SIM_EXPORT(cudaProfilerStop, first, do_nothing);
SIM_EXPORT(cudaDeviceGetLimit, first, SIM_SAME_AS(cuCtxGetLimit));
SIM_EXPORT(cudaDeviceSetLimit, first, SIM_SAME_AS(cuCtxSetLimit));
SIM_EXPORT(cudaDeviceSetCacheConfig, first, SIM_SAME_AS(cuCtxSetCacheConfig));
SIM_EXPORT(cudaDeviceGetStreamPriorityRange, first, SIM_SAME_AS(cuCtxGetStreamPriorityRange));
SIM_EXPORT(cudaDeviceCanAccessPeer, on_demand, SIM_SAME_AS(cuDeviceCanAccessPeer));
SIM_EXPORT(cudaDeviceEnablePeerAccess, first, enable_peer_access);
SIM_EXPORT(cudaDeviceDisablePeerAccess, first, disable_peer_access);
SIM_EXPORT(cudaDriverGetVersion, on_demand, SIM_SAME_AS(cuDriverGetVersion));
SIM_EXPORT_PTSZ(cudaGetDriverEntryPoint, on_demand, entry_point);
SIM_EXPORT_PTSZ(cudaGetDriverEntryPointByVersion, on_demand, entry_point_by_version);

SIM_LOCAL_CALL(cudaError_t, cudaRuntimeGetVersion, (int* out)) {
  if (!out) return leave(CUDA_ERROR_INVALID_VALUE);
  *out = CUDART_VERSION;
  return cudaSuccess;
}

SIM_LOCAL_CALL(cudaError_t, cudaGetLastError, ()) { return std::exchange(last_error(), cudaSuccess); }

SIM_LOCAL_CALL(cudaError_t, cudaPeekAtLastError, ()) { return last_error(); }

SIM_LOCAL_CALL(const char*, cudaGetErrorName, (cudaError_t error)) { return status_text(error, &Status::runtime_name); }

SIM_LOCAL_CALL(const char*, cudaGetErrorString, (cudaError_t error)) {
  return status_text(error, &Status::description);
}

}  // namespace sim
