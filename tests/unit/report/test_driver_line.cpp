// When the text report tells of memory that no allocation explains.
#include <catch2/catch.hpp>
#include <sstream>

#include "report/output/text/text.h"

namespace gpuleak::report {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

// In MiB: the driver's first and largest figures for a GPU of 80,000, and what was tracked at the second.
Report with_driver_figures(uint64_t first, uint64_t peak, uint64_t tracked) {
  Report report;
  Gpu& gpu = report.gpus.emplace_back();
  gpu.uuid = "GPU-0";
  gpu.processes = 1;
  gpu.total_bytes = 80'000 * kMebibyte;
  gpu.driver_bytes.values = {0, first * kMebibyte, peak * kMebibyte};
  gpu.driver_peak = peak * kMebibyte;
  gpu.tracked_at_driver_peak = tracked * kMebibyte;
  return report;
}

Report with_leaked_streams(Report report, uint64_t count) {
  Finding& finding = report.findings.emplace_back();
  finding.severity = Severity::error;
  finding.resource = Resource::stream;
  finding.usage.count = count;
  return report;
}

Report with_failed_request(Report report, uint64_t request) {
  Finding& finding = report.findings.emplace_back();
  finding.kind = Kind::out_of_memory;
  finding.severity = Severity::warning;
  finding.resource = Resource::device_memory;
  finding.gpus = {"GPU-0"};
  finding.pressure.emplace();
  finding.pressure->request = request * kMebibyte;
  finding.pressure->gpu_free = report.gpus[0].total_bytes - report.gpus[0].driver_peak;
  return report;
}

bool has_driver_line(const Report& report, bool notes = false) {
  RenderOptions options;
  options.notes = notes;
  std::ostringstream out;
  render_text(report, options, out);
  return out.str().find("the driver counted") != std::string::npos;
}

TEST_CASE("the size of the unexplained part is shown only on request") {
  for (const Report& report : {with_driver_figures(600, 2'000, 100), with_driver_figures(600, 50'000, 100)}) {
    CHECK_FALSE(has_driver_line(report));
    CHECK(has_driver_line(report, true));
  }
}

TEST_CASE("an unexplained part that keeps rising is shown") {
  Report report = with_driver_figures(600, 2'000, 100);
  report.gpus[0].unexplained_bytes_per_second = 1e6;
  CHECK(has_driver_line(report));
}

TEST_CASE("the unexplained part is shown where it rose with many leaked handles") {
  CHECK(has_driver_line(with_leaked_streams(with_driver_figures(600, 1'146, 0), 1'000)));
  CHECK_FALSE(has_driver_line(with_leaked_streams(with_driver_figures(600, 1'146, 0), 2)));
  CHECK_FALSE(has_driver_line(with_leaked_streams(with_driver_figures(600, 1'146, 546), 1'000)));
  CHECK_FALSE(has_driver_line(with_leaked_streams(with_driver_figures(600, 3'600, 0), 100)));
}

TEST_CASE("the unexplained part is shown where an allocation failed for lack of it") {
  CHECK(has_driver_line(with_failed_request(with_driver_figures(600, 79'900, 79'300), 500)));
  CHECK_FALSE(has_driver_line(with_failed_request(with_driver_figures(600, 79'900, 79'300), 5'000)));
  CHECK(has_driver_line(with_failed_request(with_driver_figures(30'000, 30'000, 0), 90'000)));

  Report elsewhere = with_failed_request(with_driver_figures(600, 79'900, 79'300), 500);
  elsewhere.findings[0].gpus = {"GPU-1"};
  CHECK_FALSE(has_driver_line(elsewhere));
}

}  // namespace
}  // namespace gpuleak::report
