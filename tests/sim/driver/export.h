// One row per exported driver call. A row defines the symbol and makes it known to cuGetProcAddress.
#pragma once
#include <cuda.h>

#include <atomic>
#include <cstddef>
#include <type_traits>

#include "tests/sim/signature.h"

namespace sim {

enum class Gate {
  always,  // Works before cuInit and after shutdown.
  query,   // Needs a running driver.
  action,  // Needs a running driver, and is refused inside a host callback.
};

// What every gated call returns before cuInit, after shutdown and in a forked child.
inline constinit std::atomic<CUresult> driver_status{CUDA_ERROR_NOT_INITIALIZED};
inline constinit thread_local bool inside_host_callback = false;

struct ExportedCall {
  ExportedCall(const char* symbol, int since, void* address) noexcept;

  const char* symbol;
  int since;
  void* address;
  const ExportedCall* next;
};

template <auto Work>
struct Entry;

template <class... Real, CUresult (*Work)(Real...)>
struct Entry<Work> {
  template <std::size_t Index>
  using Parameter = PaddedParameter<Index, Real...>;

  template <Gate Needs, bool PerThread, class... Padding>
  static CUresult call(Real... arguments, Padding... /*unused*/) {
    if constexpr (Needs != Gate::always) SIM_TRY(driver_status.load(std::memory_order_acquire));
    if (Needs == Gate::action && inside_host_callback) return CUDA_ERROR_NOT_PERMITTED;
    return Work(with_default_stream<PerThread>(arguments)...);
  }

 private:
  template <bool PerThread, class Argument>
  static Argument with_default_stream(Argument argument) {
    if constexpr (PerThread && std::is_same_v<Argument, CUstream>) return argument ? argument : CU_STREAM_PER_THREAD;
    return argument;
  }
};

// For a call without a stream parameter, whose work takes the default stream first.
template <auto Work>
struct OnDefaultStream;

template <class... Real, CUresult (*Work)(CUstream, Real...)>
struct OnDefaultStream<Work> {
  static CUresult legacy(Real... arguments) { return Work(CU_STREAM_LEGACY, arguments...); }
  static CUresult per_thread(Real... arguments) { return Work(CU_STREAM_PER_THREAD, arguments...); }
};

// For calls that only tune a real GPU.
inline CUresult accept_hint() { return CUDA_SUCCESS; }

// The first ABI has 32-bit pointers and sizes. A 64-bit driver exports it and refuses it.
inline CUresult refuse_32_bit_call() { return CUDA_ERROR_INVALID_CONTEXT; }

template <class Out, class Value>
CUresult store(Out* out, const Value& value) {
  if (!out) return CUDA_ERROR_INVALID_VALUE;
  *out = value;
  return CUDA_SUCCESS;
}

template <class Out, class Value>
void store_if_wanted(Out* out, const Value& value) {
  if (out) *out = value;
}

}  // namespace sim

// The assembler label keeps the symbol apart from whatever this version of cuda.h declares under its name.
// It must not end in a tail call, which on arm64 would reuse stack slots for padding that its caller never passed.
#define SIM_DEFINE_EXPORT(id, symbol, since, gate, per_thread, work)                                       \
  extern "C" [[gnu::visibility("default")]] CUresult id(SIM_PARAMETERS(sim::Entry<work>)) __asm__(symbol); \
  extern "C" CUresult id(SIM_PARAMETERS(sim::Entry<work>)) {                                               \
    const volatile CUresult status = sim::Entry<work>::call<sim::Gate::gate, per_thread>(SIM_ARGUMENTS);   \
    return status;                                                                                         \
  }                                                                                                        \
  static const sim::ExportedCall id##_row(symbol, since, reinterpret_cast<void*>(&(id)))

#define SIM_EXPORT(name, since, gate, work) SIM_DEFINE_EXPORT(export_##name, #name, since, gate, false, work)

// A call and its twin for per-thread default streams.
#define SIM_EXPORT_PTSZ(name, since, gate, work)                     \
  SIM_DEFINE_EXPORT(export_##name, #name, since, gate, false, work); \
  SIM_DEFINE_EXPORT(export_##name##_ptsz, #name "_ptsz", since, gate, true, work)
#define SIM_EXPORT_PTDS(name, since, gate, work)                                                   \
  SIM_DEFINE_EXPORT(export_##name, #name, since, gate, false, sim::OnDefaultStream<work>::legacy); \
  SIM_DEFINE_EXPORT(export_##name##_ptds, #name "_ptds", since, gate, true, sim::OnDefaultStream<work>::per_thread)
