#include "interpose/recorder/summary.h"

#include "interpose/recorder/known_code.h"
#include "report/format/later_contents.h"
#include "report/format/singletons.h"

namespace gpuleak::recorder {
namespace {

// Without symbols, the application's loaded libraries and primary retains cannot be told from a static runtime's.
bool is_routine(Resource resource, const record::Stack& stack) {
  return stack.call.starts_with("cuLibrary") || stack.call.starts_with("cuDevicePrimaryCtx") ||
         is_always_usual(resource);
}

std::vector<record::Holding> application_holdings(const record::Process& process, KnownCode& known) {
  std::vector<record::Holding> holdings;
  const auto maker_of = [&](record::StackIndex stack) { return known.maker_of(stack); };
  for (const record::Holding& holding : record::holdings_with_later_contents(process, maker_of)) {
    if (holding.kept || is_routine(holding.resource, process.stacks[holding.stack])) continue;
    if (!known.made_by_library(holding.stack)) holdings.push_back(holding);
  }
  return holdings;
}

void add_count(std::string& text, uint64_t count, const char* one, const char* many) {
  if (count != 0) text += (text.empty() ? "" : ", ") + std::to_string(count) + " " + (count == 1 ? one : many);
}

}  // namespace

std::vector<record::Holding> application_holdings(const record::Process& process) {
  KnownCode known(process);
  return application_holdings(process, known);
}

std::string summarise(const record::Process& process) {
  uint64_t leaks = 0;
  uint64_t violations = 0;
  uint64_t refusals = 0;
  KnownCode known(process);
  const std::vector<record::Holding> held = application_holdings(process, known);
  const std::vector<bool> singletons = record::find_singletons(held, [](auto stack) { return stack; });
  for (size_t i = 0; i < held.size(); ++i) {
    if (!singletons[i] && !is_usual_at_exit(held[i].resource, held[i].count)) leaks += held[i].count;
  }
  for (const record::Incident& incident : process.incidents) {
    const auto stack = incident.offending ? incident.offending : incident.acquired;
    const bool late_destroy = incident.kind == Kind::call_after_shutdown && row_of(incident.resource).has_contents;
    if (stack && late_destroy && known.made_by_library(*stack)) continue;  // a framework's cached handle
    if (!stack || is_routine(incident.resource, process.stacks[*stack])) continue;
    // It takes the kernel's types, or a verdict on the library, to tell whether these are faults.
    if (incident.use && incident.use->doubt > Doubt::in_struct && incident.use->doubt != Doubt::reuse_in_struct)
      continue;
    if (process.stacks[*stack].call == "free" && incident.kind == Kind::freed_while_registered && incident.acquired &&
        known.made_by_library(*incident.acquired))
      continue;
    // An older runtime unloads its modules after the shutdown.
    if (incident.kind != Kind::leak && incident.resource != Resource::module) violations += incident.count;
    if (incident.kind != Kind::leak || is_usual_at_exit(incident.resource, incident.count)) continue;
    if (!known.made_by_library(*stack)) leaks += incident.count;
  }
  for (const record::OutOfMemory& failure : process.out_of_memory) {
    if (!record::went_on_after(failure, process) || !known.made_by_library(failure.stack))
      refusals += failure.count - failure.recovered;
  }
  std::string text;
  add_count(text, violations, "call out of order", "calls out of order");
  add_count(text, leaks, "resource never released", "resources never released");
  add_count(text, refusals, "failed allocation", "failed allocations");
  return text;
}

}  // namespace gpuleak::recorder
