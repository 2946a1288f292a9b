// CUDA arrays and mipmaps. They take room on the GPU but have no contents.
#pragma once
#include <cuda.h>

namespace sim {

CUresult check_array(CUarray array);

}  // namespace sim
