// The work that streams have yet to do, and the driver's threads that do it. Only host callbacks and waits for a value
// take time here; other work queues just to stay behind one of those.
#pragma once
#include <cuda.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tests/sim/driver/context.h"

namespace sim {

struct Queue;
struct Milestone;

// The end of a piece of work. Null stands for one that has been reached.
using Mark = std::shared_ptr<const Milestone>;
using Time = std::chrono::steady_clock::time_point;

// It lives on while it has work.
std::shared_ptr<Queue> create_queue(CUcontext context, QueueKind kind);

// Whether new work could run at once. Takes no lock unless this queue is busy, or one that it may have to wait for.
bool is_idle(const Queue& queue);
// The work may be empty. It also waits for the marks in `after`.
Mark enqueue(Queue& queue, std::function<void()> work, std::vector<Mark> after = {});
// The point after all that new work would wait for.
Mark mark_end(Queue& queue);
void wait_in_queue(Queue& queue, const Mark& mark);

// What a synchronisation would now wait for. That of a legacy stream includes the blocking streams' work.
std::vector<Mark> unfinished_in_queue(const Queue& queue);
std::vector<Mark> unfinished_in_context(CUcontext context);
std::vector<Mark> unfinished_on_device(CUdevice device);
std::vector<Mark> unfinished_anywhere();

// Takes a mark that is not null.
std::optional<Time> time_reached(const Mark& mark);
void wait_for(const std::vector<Mark>& marks);

}  // namespace sim
