// Streams, events and capture.
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

CUresult create_stream(const Driver& driver, CUstream* out) { return driver.cuStreamCreate(out, CU_STREAM_DEFAULT); }

CUresult create_event(const Driver& driver, CUevent* out) { return driver.cuEventCreate(out, CU_EVENT_DEFAULT); }

CUresult get_capture_info_with_edges(const Driver& driver, CUstream stream, CUstreamCaptureStatus* status,
                                     cuuint64_t* id, CUgraph* graph, const CUgraphNode** dependencies,
                                     const void** edges, std::size_t* count) {
  if (edges) *edges = nullptr;
  return driver.cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, count);
}

}  // namespace

SIM_EXPORT(cudaStreamCreate, first, create_stream);
SIM_EXPORT(cudaStreamCreateWithFlags, first, SIM_SAME_AS(cuStreamCreate));
SIM_EXPORT(cudaStreamCreateWithPriority, first, SIM_SAME_AS(cuStreamCreateWithPriority));
SIM_EXPORT(cudaStreamDestroy, on_demand, SIM_SAME_AS(cuStreamDestroy));
SIM_EXPORT_PTSZ(cudaStreamSynchronize, on_demand, SIM_SAME_AS(cuStreamSynchronize));
SIM_EXPORT_PTSZ(cudaStreamQuery, on_demand, SIM_SAME_AS(cuStreamQuery));
SIM_EXPORT_PTSZ(cudaStreamGetFlags, on_demand, SIM_SAME_AS(cuStreamGetFlags));
SIM_EXPORT_PTSZ(cudaStreamGetPriority, on_demand, SIM_SAME_AS(cuStreamGetPriority));
SIM_EXPORT_PTSZ(cudaStreamGetId, on_demand, SIM_SAME_AS(cuStreamGetId));
SIM_EXPORT_PTSZ(cudaStreamSetAttribute, on_demand, SIM_SAME_AS(cuStreamSetAttribute));
SIM_EXPORT_PTSZ(cudaStreamWaitEvent, on_demand, SIM_SAME_AS(cuStreamWaitEvent));
SIM_EXPORT_PTSZ(cudaStreamAddCallback, on_demand, SIM_SAME_AS(cuStreamAddCallback));
SIM_EXPORT_PTSZ(cudaStreamAttachMemAsync, on_demand, SIM_SAME_AS(cuStreamAttachMemAsync));
SIM_EXPORT_PTSZ(cudaLaunchHostFunc, on_demand, SIM_SAME_AS(cuLaunchHostFunc));

SIM_EXPORT_PTSZ(cudaStreamBeginCapture, on_demand, SIM_SAME_AS(cuStreamBeginCapture));
SIM_EXPORT_PTSZ(cudaStreamEndCapture, on_demand, SIM_SAME_AS(cuStreamEndCapture));
SIM_EXPORT_PTSZ(cudaStreamIsCapturing, on_demand, SIM_SAME_AS(cuStreamIsCapturing));
SIM_EXPORT_PTSZ(cudaStreamUpdateCaptureDependencies, on_demand, SIM_SAME_AS(cuStreamUpdateCaptureDependencies));
SIM_EXPORT(cudaThreadExchangeStreamCaptureMode, on_demand, SIM_SAME_AS(cuThreadExchangeStreamCaptureMode));
#if CUDART_VERSION >= 12030
SIM_EXPORT_PTSZ(cudaStreamBeginCaptureToGraph, on_demand, SIM_SAME_AS(cuStreamBeginCaptureToGraph));
#endif
#if CUDART_VERSION >= 13000
SIM_EXPORT_PTSZ(cudaStreamGetDevice, on_demand, SIM_SAME_AS(cuStreamGetDevice));
SIM_EXPORT_PTSZ(cudaStreamGetCaptureInfo, on_demand, get_capture_info_with_edges);
#else
SIM_EXPORT_PTSZ(cudaStreamGetCaptureInfo_v2, on_demand, SIM_SAME_AS(cuStreamGetCaptureInfo));
SIM_EXPORT_PTSZ(cudaStreamGetCaptureInfo_v3, on_demand, get_capture_info_with_edges);
#endif

SIM_EXPORT(cudaEventCreate, first, create_event);
SIM_EXPORT(cudaEventCreateWithFlags, first, SIM_SAME_AS(cuEventCreate));
SIM_EXPORT(cudaEventDestroy, on_demand, SIM_SAME_AS(cuEventDestroy));
SIM_EXPORT_PTSZ(cudaEventRecord, on_demand, SIM_SAME_AS(cuEventRecord));
SIM_EXPORT_PTSZ(cudaEventRecordWithFlags, on_demand, SIM_SAME_AS(cuEventRecordWithFlags));
SIM_EXPORT(cudaEventQuery, on_demand, SIM_SAME_AS(cuEventQuery));
SIM_EXPORT(cudaEventSynchronize, on_demand, SIM_SAME_AS(cuEventSynchronize));
SIM_EXPORT(cudaEventElapsedTime, on_demand, SIM_SAME_AS(cuEventElapsedTime));

}  // namespace sim
