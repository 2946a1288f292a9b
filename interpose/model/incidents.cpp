#include "interpose/model/incidents.h"

#include <bit>

namespace gpuleak::model {
namespace {

void count(ledger::Incident& incident, int64_t change, uint64_t bytes) {
  incident.usage.bytes += static_cast<uint64_t>(change) * bytes;
  ledger::publish(incident.usage.count, incident.usage.count + static_cast<uint64_t>(change));
}

}  // namespace

CountedFault Incidents::add(Kind kind, const Subject& subject, Id offending, uint32_t thread, uint64_t time,
                            int32_t result) {
  const std::lock_guard lock(mutex_);
  auto& incident =
      records_[{kind, subject.resource, subject.device, offending, subject.acquired, subject.released, subject.label,
                subject.checkpoint, subject.during, std::bit_cast<UseBits>(subject.use), subject.capture}];
  if (!incident) {
    incident = ledger_.append(ledger::Incident{{},
                                               {},
                                               0,
                                               0,
                                               offending,
                                               subject.acquired,
                                               subject.released,
                                               subject.label,
                                               result,
                                               0,
                                               subject.device,
                                               kind,
                                               subject.resource,
                                               {},
                                               subject.checkpoint,
                                               {},
                                               subject.during,
                                               {},
                                               subject.use,
                                               subject.capture,
                                               0});
  }
  if (incident->usage.count == 0) {
    incident->address = subject.address;
    incident->thread = thread;
    incident->time = time;
  }
  incident->result = result;
  ++added_;
  count(*incident, 1, subject.bytes);
  return {incident.id, subject.bytes};
}

void Incidents::set_result(CountedFault fault, int32_t result) {
  const std::lock_guard lock(mutex_);
  ledger_.at<ledger::Incident>(fault.incident).result = result;
}

void Incidents::withdraw(CountedFault fault) {
  if (!fault) return;
  const std::lock_guard lock(mutex_);
  count(ledger_.at<ledger::Incident>(fault.incident), -1, fault.bytes);
}

void Incidents::restore(CountedFault fault) {
  if (!fault) return;
  const std::lock_guard lock(mutex_);
  count(ledger_.at<ledger::Incident>(fault.incident), 1, fault.bytes);
}

}  // namespace gpuleak::model
