// Instantiated graphs. Each has its own copy of the operations.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tests/sim/driver/operation.h"
#include "tests/sim/driver/shards.h"
#include "tests/sim/driver/work_queue.h"

namespace sim {

struct ExecNode : Operation {
  std::uint64_t serial = 0;     // Of the node that it was instantiated from. An update keeps that.
  std::size_t descendants = 0;  // A child graph's nodes follow the node that holds it.
  bool is_enabled = true;
};

}  // namespace sim

struct CUgraphExec_st {
  CUcontext context = nullptr;  // The one that it was instantiated under.
  cuuint64_t flags = 0;
  std::vector<sim::ExecNode> nodes{};
  std::shared_ptr<void> instance{};
  sim::SpinLock launching{};
  sim::Mark last_launch{};
};

namespace sim {

// Crashes on a dead exec.
CUresult check_exec(CUgraphExec exec);
std::vector<ExecNode> flatten(CUgraph graph);

}  // namespace sim
