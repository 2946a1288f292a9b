// The runtime's descriptions of a copy in the driver's terms, which graphs need too.
#pragma once
#include <cuda.h>
#include <cuda_runtime_api.h>

namespace sim {

CUDA_MEMCPY3D translate_box(const cudaMemcpy3DParms& box);

}  // namespace sim
