// One row per public runtime call.
#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>

#include "tests/sim/runtime/state.h"
#include "tests/sim/signature.h"

namespace sim {

enum class Context {
  first,      // Made current before the call.
  on_demand,  // Made current only when the driver asks for one; then the call is repeated.
};

template <auto Work>
struct Entry;

template <class... Real, CUresult (*Work)(const Driver&, Real...)>
struct Entry<Work> {
  template <std::size_t Index>
  using Parameter = PaddedParameter<Index, Real...>;

  template <Context When, bool PerThread, class... Padding>
  [[gnu::always_inline]] static cudaError_t call(Real... arguments, Padding... /*unused*/) {
    return leave(run(When, PerThread, arguments...));
  }

 private:
  [[gnu::noinline]] static CUresult run(Context when, bool per_thread, Real... arguments) {
    const Driver* driver = nullptr;
    SIM_TRY(enter(per_thread, &driver));
    if (when == Context::first) SIM_TRY(ensure_context(*driver));
    const CUresult status = Work(*driver, arguments...);
    const bool lacks_context = status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (when == Context::first || !lacks_context) return status;
    SIM_TRY(ensure_context(*driver));
    return Work(*driver, arguments...);
  }
};

// For a runtime call whose arguments have the same layout as its driver call's.
template <auto Call>
struct Forward;

template <class... Real, CUresult (*Driver::*Call)(Real...)>
struct Forward<Call> {
  static CUresult work(const Driver& driver, Real... arguments) { return (driver.*Call)(arguments...); }
};

}  // namespace sim

#define SIM_SAME_AS(driver_call) sim::Forward<&sim::Driver::driver_call>::work

#define SIM_PUBLIC extern "C" [[gnu::visibility("default"), gnu::aligned(16)]]

// gpuleak patches the start of these functions, so they get the real prologue: a frame, then these registers pushed.
#ifdef __x86_64__
#define SIM_SAVE_REGISTERS() __asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15")
#else
#define SIM_SAVE_REGISTERS() __asm__ volatile("" ::: "memory")
#endif

// A real one refers to its own name, for profilers. By that gpuleak knows it in a stripped program.
#define SIM_MENTION(name) __asm__ volatile("" ::"r"(&(name)[0]))

// The assembler label keeps the symbol apart from whatever this version of the headers declares under its name.
#define SIM_DEFINE_EXPORT(id, symbol, when, per_thread, work)                     \
  SIM_PUBLIC cudaError_t id(SIM_PARAMETERS(sim::Entry<work>)) __asm__(symbol);    \
  extern "C" cudaError_t id(SIM_PARAMETERS(sim::Entry<work>)) {                   \
    SIM_SAVE_REGISTERS();                                                         \
    SIM_MENTION(symbol);                                                          \
    return sim::Entry<work>::call<sim::Context::when, per_thread>(SIM_ARGUMENTS); \
  }                                                                               \
  static_assert(true)

#define SIM_EXPORT(name, when, work) SIM_DEFINE_EXPORT(export_##name, #name, when, false, work)

// A call and its twin for per-thread default streams.
#define SIM_EXPORT_PTSZ(name, when, work)                     \
  SIM_DEFINE_EXPORT(export_##name, #name, when, false, work); \
  SIM_DEFINE_EXPORT(export_##name##_ptsz, #name "_ptsz", when, true, work)
#define SIM_EXPORT_PTDS(name, when, work)                     \
  SIM_DEFINE_EXPORT(export_##name, #name, when, false, work); \
  SIM_DEFINE_EXPORT(export_##name##_ptds, #name "_ptds", when, true, work)

// Begins the definition of a public function that never reaches the driver.
#define SIM_LOCAL_CALL(result, name, parameters)             \
  SIM_PUBLIC result export_##name parameters __asm__(#name); \
  extern "C" result export_##name parameters
