#include "tests/unit/report/builders.h"

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "report/merge/merger.h"

namespace gpuleak::testing {

record::Process& Job::start(std::optional<int32_t> rank, std::optional<int32_t> ranks) {
  record::Process& started = processes_.emplace_back(record::Process(), report::Fate{.surely_ended = true}).first;
  started.identity = {
      "node", "boot", static_cast<uint32_t>(100 + processes_.size()), 1, {"./app"}, "/proj", rank, ranks, "job", ""};
  started.state = ProcessState::exited;
  started.exit_status = 0;
  started.start_time = kSecond;
  started.start_unix_time = 1'700'000'000 * kSecond;
  started.end_time = 11 * kSecond;
  started.unwinder = "libunwind";
  return started;
}

void Job::kill(const report::Fate& fate) {
  process().state = ProcessState::terminated;
  process().exit_status.reset();
  processes_.back().second = fate;
}

record::StackIndex Job::stack(const std::string& call, const Frames& frames) {
  record::Stack made;
  made.call = call;
  std::vector<record::Module>& modules = process().modules;
  for (const At& frame : frames) {
    const auto module = std::ranges::find(modules, frame.module, &record::Module::path) - modules.begin();
    if (module == std::ssize(modules)) modules.push_back({frame.module, ""});
    const auto identity = [](const At& at) { return std::tie(at.function, at.file, at.line, at.module); };
    const auto address = std::ranges::find(addresses_, identity(frame), identity) - addresses_.begin();
    if (address == std::ssize(addresses_)) addresses_.push_back(frame);
    made.frames.push_back({static_cast<int32_t>(module), static_cast<uint64_t>(address)});
  }
  process().stacks.push_back(std::move(made));
  return static_cast<record::StackIndex>(process().stacks.size() - 1);
}

record::Holding& Job::hold(record::StackIndex stack, Resource resource, record::Usage usage) {
  record::Holding& holding = process().holdings.emplace_back();
  holding.stack = stack;
  holding.resource = resource;
  holding.count = usage.count;
  holding.bytes = usage.bytes;
  return holding;
}

record::Incident& Job::violate(Kind kind, std::optional<record::StackIndex> offending,
                               std::optional<record::StackIndex> acquired, std::optional<record::StackIndex> released) {
  const uint64_t time = kSecond + process().incidents.size();
  process().incidents.push_back({kind, Resource::device_memory, -1, 1, kMiB, offending, acquired, released, 1, "",
                                 process().identity.pid, 0, time});
  return process().incidents.back();
}

void Job::hold_over_time(record::StackIndex stack, const std::function<double(double)>& count_at, Resource resource) {
  const uint64_t duration = report::duration_of(process());
  record::Series series;
  series.interval = report::empty_curve(process()).step;
  const auto usage_at = [&](uint64_t time) {
    const auto count = static_cast<uint64_t>(count_at(static_cast<double>(time) / static_cast<double>(duration)));
    return record::Usage{count, resource == Resource::event ? 0 : count * kMiB};
  };
  for (uint64_t time = series.interval; time < duration; time += series.interval)
    series.samples.push_back(usage_at(time));
  series.last = usage_at(duration);
  process().sites.push_back({stack, resource, 0, false, series.last, series});
}

report::Report Job::report() {
  report::Merger merger(*this, libraries);
  for (const auto& [recorded, fate] : processes_) merger.add(recorded, fate);
  return merger.finish();
}

std::vector<report::Location> Job::locate(const record::Module& /*module*/, uint64_t address) {
  ++look_ups;
  const At& frame = addresses_.at(address);
  return {{frame.function, frame.file, frame.line}};
}

std::vector<report::Finding> faults(const report::Report& report) {
  std::vector<report::Finding> found = report.findings;
  std::erase_if(found, [](const report::Finding& finding) { return finding.severity == Severity::note; });
  return found;
}

report::Finding only_fault(const report::Report& report) {
  const std::vector<report::Finding> found = faults(report);
  if (found.size() != 1) throw std::logic_error("expected one error or warning, not " + std::to_string(found.size()));
  return found.front();
}

}  // namespace gpuleak::testing
