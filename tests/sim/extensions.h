// Calls that only the simulated driver exports, for tests of what the public API cannot bring about.
#pragma once
#include <cuda.h>

extern "C" {

// Real libraries create handles through cuGetExportTable, which no hook sees. These reuse dead handles, as those do.
CUresult cuSimHiddenStreamCreate(CUstream* stream, unsigned flags);
CUresult cuSimHiddenEventCreate(CUevent* event, unsigned flags);

// Acts as a kernel that faulted: the current context answers CUDA_ERROR_LAUNCH_FAILED until it is reset.
CUresult cuSimKernelFault();

// What the real driver tells the runtime in private: that it has shut down, or that this thread is in a host callback.
CUresult cuSimCheckState();
// Likewise: whether an address is a CUkernel, rather than the host function of a kernel.
CUresult cuSimCheckKernel(const void* address);
}
