// What a copy does, whichever call asked for it. It checks its addresses and moves real bytes; arrays have no contents.
#pragma once
#include <cuda.h>

#include "tests/sim/driver/operation.h"

namespace sim {

enum class CopyCall { blocking, async };

CUresult transfer(const Copy& copy, CUstream handle, CopyCall call);

}  // namespace sim
