#include "tests/sim/driver/draining.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

struct Draining {
  Place place;
  unsigned long long stream_id;
  CUcontext context;  // All legacy streams have the same id.
};

constinit std::mutex draining_mutex;
constinit std::uint64_t last_drain = 0;
auto& draining = *new std::map<std::uint64_t, Draining>;

std::uint64_t begin_drain(const Place& place, CUstream stream) {
  const std::lock_guard lock(draining_mutex);
  draining[++last_drain] = {place, stream->id, stream->context};
  return last_drain;
}

void finish_drain(std::uint64_t drain) {
  const std::lock_guard lock(draining_mutex);
  if (const auto entry = draining.extract(drain)) heap_release(entry.mapped().place);
}

}  // namespace

bool release_in_order(const Place& place, CUstream stream) {
  if (!stream || is_idle(*stream->queue)) return heap_release(place);
  if (!heap_drain(place)) return false;
  enqueue(*stream->queue, [drain = begin_drain(place, stream)] { finish_drain(drain); });
  return true;
}

bool reuse_in_order(CUstream stream, CUmemoryPool pool, std::size_t bytes, Place* out) {
  if (is_idle(*stream->queue)) return false;
  const std::lock_guard lock(draining_mutex);
  const auto newest = std::find_if(draining.rbegin(), draining.rend(), [&](const auto& entry) {
    const auto& [place, stream_id, context] = entry.second;
    return stream_id == stream->id && context == stream->context && place.kind == MemoryKind::pool &&
           place.block->pool == pool && block_size_for(place.block->bytes) == block_size_for(bytes);
  });
  if (newest == draining.rend()) return false;
  *out = draining.extract(std::next(newest).base()).mapped().place;
  heap_revive(*out, bytes);
  return true;
}

}  // namespace sim
