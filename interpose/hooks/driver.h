// The recorder's own questions to the driver. None is hooked, and none disturbs a capture or the last error.
#pragma once
#include "interpose/hooks/driver_types.h"
#include "interpose/recorder/call.h"

namespace gpuleak::hooks {

// Finds the driver and starts the recorder, where that is not done yet. No lock may be held.
void start_recording();

// The driver's own definition, past any wrapper; null if it has none or is not loaded.
void* driver_function(const char* name);

// Null if this thread has none.
model::Context* current_context(recorder::Call& call);
CUcontext current_context_handle();
// Only of a live context. It differs after a reset, though the handle does not.
uint64_t context_identity(CUcontext context);
bool primary_context_is_active(CUdevice device);

void note_device(recorder::Call& call, CUdevice device, ledger::Id opened);
void sample_device_memory(recorder::Call& call);
// Fills in the driver's figures.
void describe_pressure(checks::AllocationFailed& failure);

struct AddressRange {
  uint64_t start;
  uint64_t bytes;
};
// Of the allocation around an address; empty, at that address, if the driver does not say.
AddressRange range_around(CUdeviceptr address);

// The graph that a stream is being captured into, or null.
CUgraph capturing_graph(CUstream stream, bool per_thread_default);

}  // namespace gpuleak::hooks
