#include "interpose/hooks/driver_pools.h"

#include "interpose/hooks/query.h"

namespace gpuleak::hooks {
namespace {

constinit struct {
  Query<PFN_cuDeviceGetDefaultMemPool_v11020> default_pool;
  Query<PFN_cuMemPoolGetAttribute_v11020> attribute;
  Query<PFN_cuDeviceGetGraphMemAttribute_v11040> graph_attribute;
} ask_pool;

void add_usage(record::PoolUsage& total, CUmemoryPool pool) {
  record::PoolUsage usage;
  ask_pool.attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &usage.reserved);
  ask_pool.attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &usage.used);
  total = {total.reserved + usage.reserved, total.used + usage.used};
}

}  // namespace

void find_pool_queries() {
  ask_pool.default_pool.find("cuDeviceGetDefaultMemPool");
  ask_pool.attribute.find("cuMemPoolGetAttribute");
  ask_pool.graph_attribute.find("cuDeviceGetGraphMemAttribute");
}

void sample_driver_pools(recorder::Call& call, CUdevice device) {
  recorder::Recorder& recorder = call.recorder();
  const auto was_used = [&](Resource resource) {
    return ledger::observe(recorder.ledger.header().peaks[static_cast<size_t>(resource)].usage.count) != 0;
  };
  const bool streams = was_used(Resource::pool_memory);
  const bool graphs = recorder.graph_memory.in_use();
  if (!(streams || graphs) || recorder.captures.any()) return;
  const auto ordinal = static_cast<int16_t>(device);
  without_spoiling_captures([&] {
    if (streams) {
      record::PoolUsage usage;
      if (CUmemoryPool pool = nullptr; ask_pool.default_pool(&pool, device)) add_usage(usage, pool);
      recorder.own_pools.for_each_on(ordinal,
                                     [&](uint64_t pool) { add_usage(usage, reinterpret_cast<CUmemoryPool>(pool)); });
      recorder.reserves.set(PoolKind::stream_ordered, ordinal, usage, call.time());
    }
    // The driver counts as used all that a graph may use again, so this asks the model instead.
    uint64_t reserved = 0;
    if (graphs && ask_pool.graph_attribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved)) {
      const uint64_t used = std::min(call.tracker().usage().bytes_on(Resource::graph_memory, ordinal), reserved);
      recorder.reserves.set(PoolKind::graph, ordinal, {reserved, used}, call.time());
    }
  });
}

}  // namespace gpuleak::hooks
