#include "report/format/process_reader.h"

#include "report/format/record_fields.h"

namespace gpuleak::record {
namespace {

void check_references(const Process& process) {
  const auto check = [&](std::optional<StackIndex> stack) {
    if (stack && *stack >= process.stacks.size()) throw FormatError("an entry refers to a stack that is not there");
  };
  for (const Stack& stack : process.stacks) {
    for (const Frame& frame : stack.frames) {
      if (frame.module < -1 || frame.module >= std::ssize(process.modules)) {
        throw FormatError("a frame refers to a module that is not there");
      }
    }
  }
  for (const Device& device : process.devices) check(device.opened);
  for (const Site& site : process.sites) check(site.stack);
  for (const ChainShare& share : process.chains) check(share.stack);
  const auto check_test = [&](std::optional<TestIndex> test) {
    if (test && *test >= process.tests.size()) throw FormatError("an entry refers to a test that is not there");
  };
  for (const Holding& holding : process.holdings) {
    check(holding.stack);
    check_test(holding.test);
  }
  for (const Release& release : process.releases) {
    check(release.acquired);
    check(release.released);
  }
  const auto check_use = [&](const Use& use) {
    check(use.stream.created);
    check(use.releasing.created);
  };
  for (const Launch& launch : process.launches) {
    check_use(launch.use);
    check(launch.acquired);
    check(launch.released);
  }
  for (const Incident& incident : process.incidents) {
    if (incident.use) check_use(*incident.use);
    check_test(incident.test);
    for (const auto& stack : {incident.offending, incident.acquired, incident.released, incident.capture}) check(stack);
  }
  for (const OutOfMemory& failure : process.out_of_memory) {
    check(failure.stack);
    for (const Holder& holder : failure.holders) check(holder.stack);
  }
  for (const IpcSpan& span : process.ipc) {
    check(span.acquired);
    check(span.released);
  }
  for (const CallUnderWay& call : process.under_way) check(call.stack);
}

}  // namespace

Process read_process(const json::Document& document) {
  auto process = json::read<Fields, Process>(document);
  check_references(process);
  return process;
}

Identity read_marker(const json::Document& document) { return json::read<Fields, Marker>(document).identity; }

}  // namespace gpuleak::record
