// The streams behind the built-in handles: a legacy stream for each context, and one for each thread in it.
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

constexpr std::uint64_t kEveryThread = 0;
constexpr unsigned long long kLegacyStreamId = 1;

// No context's id is ever used again, so an entry that outlives its stream matches nothing.
struct RecentStream {
  unsigned long long context_id;
  CUstream stream;
};

constinit std::mutex default_streams_mutex;
auto& default_streams = *new std::map<std::pair<CUcontext, std::uint64_t>, CUstream_st>;
constinit thread_local std::array<std::array<RecentStream, 2>, kMaxDevices> recent_streams{};

// Unlike a thread's id, this does not pass to a later thread.
std::uint64_t thread_number() {
  static constinit std::atomic<std::uint64_t> last{kEveryThread};
  static constinit thread_local std::uint64_t number = kEveryThread;
  if (number == kEveryThread) number = ++last;
  return number;
}

CUstream find_or_add_default_stream(CUcontext context, bool per_thread) {
  const std::lock_guard lock(default_streams_mutex);
  CUstream_st& stream = default_streams[{context, per_thread ? thread_number() : kEveryThread}];
  if (!stream.queue) {
    stream = {.context = context,
              .id = per_thread ? next_stream_id() : kLegacyStreamId,
              .queue = create_queue(context, per_thread ? QueueKind::blocking : QueueKind::legacy)};
  }
  return &stream;
}

}  // namespace

CUstream default_stream(CUcontext context, bool per_thread) {
  RecentStream& recent = recent_streams[context->device][per_thread];
  if (recent.context_id != context->id) recent = {context->id, find_or_add_default_stream(context, per_thread)};
  return recent.stream;
}

void sweep_default_streams(CUcontext context) {
  const std::lock_guard lock(default_streams_mutex);
  auto entry = default_streams.lower_bound({context, kEveryThread});
  for (; entry != default_streams.end() && entry->first.first == context; entry = default_streams.erase(entry)) {
    if (entry->second.capture) abandon_capture(&entry->second);
  }
}

}  // namespace sim
