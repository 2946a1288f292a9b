// The driver's thread. Only host callbacks take time here; other work queues just to stay behind one.
// All streams share the one queue.
#pragma once
#include <cuda.h>

#include <functional>

namespace sim {

bool is_idle();
void wait_until_idle();
void enqueue(CUcontext context, std::function<void()> work);

}  // namespace sim
