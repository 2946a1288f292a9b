// The driver's types, with the signatures of every ABI version and without the macros that rename calls.
#pragma once

#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaTypedefs.h>
#undef __CUDA_API_VERSION_INTERNAL

static_assert(CUDA_VERSION >= 12000, "gpuleak needs the headers of CUDA 12 or newer");
