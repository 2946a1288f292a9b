// The kinds of work that a stream does, and that a graph keeps for later.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "tests/sim/driver/ptx.h"

namespace sim {

struct Launch {
  std::shared_ptr<const Kernel> code{};
  CUDA_KERNEL_NODE_PARAMS_v2 request{};  // Without its arguments.
  std::vector<std::byte> arguments{};
};

using Copy = CUDA_MEMCPY3D;
using Fill = CUDA_MEMSET_NODE_PARAMS;
using HostCall = CUDA_HOST_NODE_PARAMS;
using ValueOperations = std::vector<CUstreamBatchMemOpParams>;

struct EventRecord {
  CUevent event;
};

struct EventWait {
  CUevent event;
};

struct Operation {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUcontext context = nullptr;  // Where a kernel, copy or memset runs.
  std::variant<std::monostate, Launch, Copy, Fill, HostCall, ValueOperations, EventRecord, EventWait> work{};
  CUdeviceptr address = 0;        // Of an allocation or a release.
  std::shared_ptr<void> keeps{};  // Keeps an allocation's address from reuse while any graph or exec names it.
};

CUresult make_launch(const CUDA_KERNEL_NODE_PARAMS_v2& request, Launch* out);
// Work for a graph may name memory that a graph has yet to allocate.
CUresult check_copy(const Copy& copy, bool for_graph);
CUresult check_fill(const Fill& fill, bool for_graph);
CUresult make_value_operations(const CUstreamBatchMemOpParams* steps, unsigned count, bool for_graph,
                               ValueOperations* out);

// Runs checked work in the order of a stream that is not capturing. Each is defined beside the calls that ask for it.
void put_on(CUstream stream, std::monostate nothing);
void put_on(CUstream stream, Launch launch);
void put_on(CUstream stream, const Copy& copy);
void put_on(CUstream stream, const Fill& fill);
void put_on(CUstream stream, const HostCall& call);
void put_on(CUstream stream, const ValueOperations& operations);
void put_on(CUstream stream, EventRecord record);
void put_on(CUstream stream, EventWait wait);

}  // namespace sim
