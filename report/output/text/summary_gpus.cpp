// The memory that the driver counts and no allocation explains. Contexts and code always leave some, and other
// programs any amount, so its size alone says nothing.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "report/output/text/summary_text.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

constexpr uint64_t kManyHandles = 100;
constexpr uint64_t kLeastGain = 32 << 20;
constexpr uint64_t kMostForHandle = 2 << 20;  // a stream costs half a MiB, and a framework's libraries some GiB

// Why the line is worth reading, the weakest first.
enum class Concern : uint8_t { none, leaked_handles, keeps_rising, out_of_memory };

bool is_fault_on(const Finding& finding, const Gpu& gpu) {
  return finding.severity != Severity::note && (finding.gpus.empty() || std::ranges::count(finding.gpus, gpu.uuid) > 0);
}

// The request would have fitted without that part, or that part is a good share of the GPU.
bool lacked_unexplained(const Finding& finding, const Gpu& gpu) {
  if (!finding.pressure || !is_fault_on(finding, gpu) || row_of(finding.resource).takes_host_memory) return false;
  const MemoryPressure& pressure = *finding.pressure;
  return gpu.unexplained() > 0 &&
         (pressure.request <= pressure.gpu_free + gpu.unexplained() || gpu.unexplained() >= gpu.total_bytes / 10);
}

uint64_t handles_without_size(const Report& report, const Gpu& gpu) {
  uint64_t count = 0;
  for (const Finding& finding : report.findings) {
    if (is_about_holding(finding.kind) && finding.usage.bytes == 0 && is_fault_on(finding, gpu))
      count += finding.usage.count;
  }
  return count;
}

// The first figure has the context in it, and whoever was on the GPU before.
uint64_t gained_during_run(const Gpu& gpu) {
  const auto first = std::ranges::find_if(gpu.driver_bytes.values, [](uint64_t bytes) { return bytes != 0; });
  return first != gpu.driver_bytes.values.end() ? gpu.unexplained() - std::min(gpu.unexplained(), *first) : 0;
}

Concern concern_of(const Gpu& gpu, const Report& report) {
  if (std::ranges::any_of(report.findings, [&](const Finding& finding) { return lacked_unexplained(finding, gpu); }))
    return Concern::out_of_memory;
  if (gpu.unexplained_bytes_per_second > 0) return Concern::keeps_rising;
  const uint64_t handles = handles_without_size(report, gpu);
  const uint64_t gain = gained_during_run(gpu);
  const bool shows_cost = handles >= kManyHandles && gain >= kLeastGain && gain / handles <= kMostForHandle;
  return shows_cost ? Concern::leaked_handles : Concern::none;
}

void write_gpu(Page& page, const Gpu& gpu, const Report& report) {
  std::string text =
      fmt::format("the driver counted {} on {}, other processes included: {} tracked, {} unexplained",
                  format_bytes(gpu.driver_peak), report.gpus.size() > 1 || gpu.name.empty() ? gpu.uuid : gpu.name,
                  format_bytes(gpu.tracked_at_driver_peak), format_bytes(gpu.unexplained()));
  if (gpu.idle_in_pools > 0)
    text += fmt::format("; idle memory in its pools, up to {}, counts as tracked", format_bytes(gpu.idle_in_pools));
  if (gpu.unexplained_bytes_per_second > 0) {
    Growth growth;
    growth.bytes_per_second = gpu.unexplained_bytes_per_second;
    text += "; the unexplained part grew by " + format_rate(growth);
  }
  if (concern_of(gpu, report) == Concern::leaked_handles) {
    text +=
        fmt::format("; {} of that came during the run, perhaps with the {} above", format_bytes(gained_during_run(gpu)),
                    format_count(handles_without_size(report, gpu), "handle"));
  }
  write_note(page, text);
}

}  // namespace

void write_gpus(Page& page, const Report& report, const RenderOptions& options) {
  const Gpu* gravest = nullptr;
  std::tuple<Concern, double, uint64_t> most;
  for (const Gpu& gpu : report.gpus) {
    if (gpu.driver_peak == 0) continue;
    if (options.notes) write_gpu(page, gpu, report);
    const std::tuple gravity(concern_of(gpu, report), gpu.unexplained_bytes_per_second, gpu.unexplained());
    if (std::get<Concern>(gravity) == Concern::none || gravity <= most) continue;
    gravest = &gpu;
    most = gravity;
  }
  if (gravest != nullptr && !options.notes) write_gpu(page, *gravest, report);
}

}  // namespace gpuleak::report
