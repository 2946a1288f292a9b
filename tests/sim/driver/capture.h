// Stream capture.
#pragma once
#include <cuda.h>

#include <cstdint>

#include "tests/sim/driver/operation.h"

namespace sim {

struct Capture;

// For a call that is unsafe during capture: fails, and spoils the capture, unless the modes exempt this thread.
CUresult check_no_strict_capture();

// These three take a stream that is capturing.
CUresult capture_operation(CUstream stream, Operation operation);
CUresult invalidate_capture(CUstream stream);
void abandon_capture(CUstream stream);

// Zero if the stream is not capturing.
std::uint64_t capture_id(CUstream stream);
void join_capture(CUstream stream, std::uint64_t id);

}  // namespace sim
