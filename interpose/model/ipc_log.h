// When memory and events were exported or open, for the CLI to join across processes.
#pragma once
#include <deque>
#include <map>

#include "interpose/model/incidents.h"

namespace gpuleak::model {

constexpr size_t kEndedIpcSpans = 8192;

class IpcLog {
 public:
  // Spans of different processes are compared, so they need a finer clock than the callers' times.
  using Clock = uint64_t (*)();

  IpcLog(ledger::Ledger& ledger, Clock clock) : ledger_(ledger), clock_(clock) {}

  uint64_t now() const { return clock_(); }
  void begin(const Subject& subject, uint64_t handle, bool exported);
  void end(Key key, Id acquired, Id released, uint64_t time);

 private:
  ledger::Ledger& ledger_;
  Clock clock_;
  std::mutex mutex_;
  std::multimap<std::pair<Resource, uint64_t>, ledger::IpcSpan*> open_;
  std::deque<ledger::IpcSpan*> ended_;
};

}  // namespace gpuleak::model
