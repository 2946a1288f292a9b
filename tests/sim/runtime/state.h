// What one copy of the runtime keeps. It uses nothing from the C++ library at run time, so C programs can link it.
#pragma once
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/sim/runtime/driver.h"

namespace sim {

// Inside the runtime a status is a CUresult: the two sets of numbers agree wherever they overlap.
constexpr CUresult runtime_error(cudaError_t error) { return static_cast<CUresult>(error); }

// Starts the runtime if need be. After its exit handler, in a forked child and in a host callback, fails without making
// a public driver call.
CUresult enter(bool per_thread, const Driver** out);
cudaError_t leave(CUresult status);
cudaError_t& last_error();

// The device of the current context, or else the one that this thread last chose.
CUdevice current_device(const Driver& driver);
CUresult bind_primary_context(const Driver& driver, CUdevice device);
CUresult ensure_context(const Driver& driver);

// The program's kernels are one library, loaded at the first launch and kept until exit. Like the real runtime, this
// gives a CUkernel to launch in place of a CUfunction. One from another library stands for itself.
CUresult find_kernel(const Driver& driver, const void* host_function, CUfunction* out);

}  // namespace sim
