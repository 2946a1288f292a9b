// The recorder's own questions to the driver. None is hooked, and none disturbs a capture or the last error.
#pragma once
#include "interpose/hooks/driver_types.h"
#include "interpose/recorder/call.h"

namespace gpuleak::hooks {

// Call before forwarding cuInit.
void prepare_for_driver();
// Finds the driver and starts the recorder, where that is not done yet. No lock may be held.
void start_recording();

// Valgrind would report each look at a struct's padding, or at a part of a buffer that was never written.
inline constinit std::atomic<bool> may_read_unset_bytes{true};

// The driver's own definition, past any wrapper; null if it has none or is not loaded.
void* driver_function(const char* name);

// Null if this thread has none.
model::Context* current_context(recorder::Call& call);
CUcontext current_context_handle();
// Only of a live context. It differs after a reset, though the handle does not.
uint64_t context_identity(CUcontext context);
// The same for a live green context.
uint64_t green_identity(void* green);
// Only while something else retains it, as a green context does: the driver tells its handle only to a retain.
uint64_t identity_of_retained_primary(CUdevice device);
// Only of a live stream.
CUcontext context_of_stream(CUstream stream);
bool primary_context_is_active(CUdevice device);

// A GPU, kOnHost, or -1 for a kind of location that names neither.
inline int16_t device_at(const CUmemLocation& location) {
  constexpr int kHost = 2;  // headers before CUDA 12.2 lack it, and its two NUMA forms
  constexpr int kHostNumaCurrent = 4;
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) return static_cast<int16_t>(location.id);
  const int type = location.type;
  return type >= kHost && type <= kHostNumaCurrent ? kOnHost : int16_t{-1};
}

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

// Another thread may begin one meanwhile.
void without_spoiling_captures(const std::function<void()>& questions);

struct Capture {
  bool under_way = false;
  CUgraph graph = nullptr;  // null once it is spoilt
};
// These two only of a stream that is not dead.
Capture capture_of(CUstream stream, bool per_thread_default);
// Not of one that is being captured, nor of the legacy stream while any is.
bool is_idle(CUstream stream);

}  // namespace gpuleak::hooks
