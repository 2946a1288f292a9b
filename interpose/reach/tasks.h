// The process's other threads, as the kernel sees them.
#pragma once
#include <cstdint>
#include <vector>

namespace gpuleak::reach {

struct Task {
  uint32_t id = 0;
  bool asleep = false;
  uintptr_t stack_pointer = 0;  // 0 if it runs, or the kernel does not say
  uint64_t sleeps = 0;          // how often it has gone to sleep

  bool operator==(const Task&) const = default;
};

// Without the driver's own.
std::vector<Task> other_tasks();

}  // namespace gpuleak::reach
