// Asks the driver how much its stream-ordered and graph pools have reserved.
#pragma once
#include "interpose/hooks/driver.h"

namespace gpuleak::hooks {

void find_pool_queries();
// Only by the thread that has claimed a sample of the devices.
void sample_driver_pools(recorder::Call& call, CUdevice device);

}  // namespace gpuleak::hooks
