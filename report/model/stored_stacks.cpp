#include "report/model/stored_stacks.h"

#include <utility>

#include "report/format/format_error.h"

namespace gpuleak::report {

StoredStacks to_stored(const Stacks& stacks) {
  StoredStacks stored;
  for (size_t i = 0; i < kEvents.size(); ++i) {
    const TraceRef& trace = stacks.*kEvents[i].trace;
    if (trace) stored.frames.by_event[i] = std::move(stored.calls.by_event[i].emplace(*trace).frames);
  }
  return stored;
}

Stacks from_stored(StoredStacks stored) {
  Stacks stacks;
  for (size_t i = 0; i < kEvents.size(); ++i) {
    if (!stored.frames.by_event[i]) continue;
    Trace trace = std::move(stored.calls.by_event[i]).value_or(Trace());
    trace.frames = std::move(*stored.frames.by_event[i]);
    if (trace.site >= trace.frames.size()) throw FormatError("a call's \"site\" is not on its stack");
    stacks.*kEvents[i].trace = std::make_shared<const Trace>(std::move(trace));
  }
  return stacks;
}

}  // namespace gpuleak::report
