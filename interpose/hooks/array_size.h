// Estimates of an array's memory. The driver adds padding that it does not disclose.
#pragma once
#include "interpose/hooks/driver_types.h"

namespace gpuleak::hooks {

size_t array_bytes(const CUDA_ARRAY_DESCRIPTOR& shape);
size_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels = 1);

}  // namespace gpuleak::hooks
