#include <catch2/catch.hpp>
#include <regex>

#include "report/cli/top/screen.h"
#include "report/model/site_totals.h"

namespace gpuleak::cli {
namespace {

report::SiteUsage held_at(const std::string& file, uint32_t line, uint64_t bytes,
                          Resource resource = Resource::device_memory, const std::string& owner = "application") {
  report::Trace trace;
  trace.frames = std::vector<report::Frame>(1);
  trace.frames[0].file = file;
  trace.frames[0].line = line;
  trace.site = 0;
  trace.owner = owner;
  return {resource, std::make_shared<report::Trace>(trace), {1, bytes}, {1, bytes}, {1024, 1024, {bytes}}, {}};
}

Snapshot snapshot_of(size_t sites) {
  Snapshot snapshot;
  snapshot.gpus.resize(9);
  snapshot.alerts.resize(9);
  for (size_t i = 0; i < sites; ++i) {
    Row& row = snapshot.sites.emplace_back();
    row.key = row.label = "site" + std::to_string(i) + ".";
    row.held.bytes = sites - i;
    row.trend.assign(i % 20, i);
  }
  return snapshot;
}

TEST_CASE("the stacks of one line add up, unless their resource or owner differs") {
  report::Report report;
  report.sites = {held_at("a.cpp", 1, 10), held_at("a.cpp", 2, 7), held_at("a.cpp", 1, 5),
                  held_at("a.cpp", 1, 3, Resource::pinned_memory),
                  held_at("a.cpp", 1, 2, Resource::device_memory, "cuFFT")};
  const auto totals = report::site_totals(report);
  REQUIRE(totals.size() == 4);
  CHECK(totals[0].at_end == report::Usage{2, 15});
  CHECK(totals[0].bytes.values == std::vector<uint64_t>{15});
  CHECK(report::site_label(totals[3], "") == "[cuFFT] a.cpp:1");
}

TEST_CASE("growth of tensors marks the script's line and not the pool") {
  report::Report report;
  report.sites = {held_at("a.py", 1, 9, Resource::device_memory, "PyTorch"),
                  held_at("a.py", 1, 8, Resource::tensor, "PyTorch")};
  report::Finding& finding = report.findings.emplace_back();
  finding.resource = Resource::tensor;
  finding.site = report.sites[1].trace->frames[0];
  finding.growth.emplace();
  const auto totals = report::site_totals(report);
  CHECK(totals.at(0).growth == nullptr);
  CHECK(totals.at(1).growth != nullptr);
}

TEST_CASE("a label keeps the end of a long path") {
  report::Report report;
  report.sites = {held_at("/home/someone/projects/weather/solver/halo/exchange.cpp", 4, 1)};
  CHECK(report::site_label(report::site_totals(report).at(0), "") == "weather/solver/halo/exchange.cpp:4");
  CHECK(report::site_label(report::site_totals(report).at(0), "/home/someone/projects/weather/solver") ==
        "halo/exchange.cpp:4");
}

TEST_CASE("a timeline's slope leaves out the start-up and the unfinished step") {
  CHECK(recent_slope({0, 500, {0, 900, 910, 920, 930, 940, 941}}) == Approx(20));
  CHECK(recent_slope({0, 500, {0, 900, 900, 900, 900, 900, 900}}) == 0);
  CHECK(recent_slope({0, 60'000, {0, 600, 1200, 600, 0}}) == Approx(-10));
  CHECK(recent_slope({}) == 0);
}

TEST_CASE("rates follow the last readings once there are enough") {
  Rates rates;
  const Rate recorded{77, 7};
  CHECK(rates.update("a", 0, {0, 0}, recorded).bytes == 77);
  Rate rate;
  for (uint64_t second = 1; second <= 20; ++second) {
    rate = rates.update("a", static_cast<double>(second), {2 * second, 100 * second}, recorded);
  }
  CHECK(rate.bytes == Approx(100));
  CHECK(rate.count == Approx(2));
  for (int second = 21; second <= 31; ++second) rate = rates.update("a", second, {40, 2000}, recorded);
  CHECK(rate.bytes == 0);
  rates.keep_only(32);
  CHECK(rates.update("a", 33, {}, recorded).bytes == 77);
}

TEST_CASE("a screen of any size is filled exactly") {
  const size_t columns = GENERATE(1, 40, 130);
  const size_t height = GENERATE(1, 2, 3, 5, 19, 20, 70);
  const auto lines = screen_lines(snapshot_of(GENERATE(0, 1, 100)), {}, {columns, height});
  CHECK(lines.size() == height);
  static const std::regex attributes("\x1b\\[[0-9;]*m");
  for (const std::string& line : lines) CHECK(std::regex_replace(line, attributes, "").size() == columns);
}

TEST_CASE("the selection stays in sight and follows its row") {
  Snapshot snapshot = snapshot_of(100);
  View view;
  const auto after = [&](std::string_view keys) {
    press_keys(view, keys, snapshot, 10);
    for (const std::string& line : screen_lines(snapshot, view, {80, 24})) {
      if (line.starts_with("\x1b[7m")) return line.substr(line.find("site"), line.rfind('.') - line.find("site"));
    }
    return std::string();
  };
  CHECK(after("\x1b[A") == "site0");
  CHECK(after("\x1b[B\x1bOBj") == "site3");
  CHECK(after("\x1b[6~\x1b[6~\x1b[6~\x1b[5~") == "site23");
  snapshot.sites[23].held.bytes = 5;
  CHECK(after("") == "site23");
  CHECK(after("\x1b[Fj") == "site99");
  CHECK(after("\x1b[H") == "site0");
}

std::string labels_in(const Snapshot& snapshot, const View& view) {
  std::string labels;
  for (const Row* row : sorted_rows(snapshot, view)) labels += row->label;
  return labels;
}

TEST_CASE("what grows steadily leads, and the rest follow by size whatever their rates") {
  Snapshot snapshot = snapshot_of(4);
  snapshot.sites[1].rate.bytes = 900;
  snapshot.sites[2].growing = snapshot.sites[3].growing = true;
  snapshot.sites[3].rate.bytes = 5;
  View view;
  CHECK(labels_in(snapshot, view) == "site3.site2.site0.site1.");
  press_keys(view, "s", snapshot, 1);
  CHECK(labels_in(snapshot, view) == "site0.site1.site2.site3.");
  press_keys(view, "d", snapshot, 1);
  CHECK(labels_in(snapshot, view) == "site3.site2.site0.site1.");
}

TEST_CASE("a site with no size is hidden and counted, unless it grows or the order is by count") {
  Snapshot snapshot = snapshot_of(3);
  snapshot.sites[1].held = snapshot.sites[2].held = {7, 0};
  snapshot.sites[2].growing = true;
  snapshot.processes = snapshot.sites;
  View view;
  CHECK(labels_in(snapshot, view) == "site2.site0.");
  CHECK(plain_lines(snapshot, view).back() == "  and 1 site with no size (--sort count shows all)");
  view.processes = true;
  CHECK(labels_in(snapshot, view) == "site2.site0.site1.");
  press_keys(view, "pc", snapshot, 1);
  CHECK(labels_in(snapshot, view) == "site1.site2.site0.");
  CHECK(plain_lines(snapshot, view).back().ends_with("site0."));
}

TEST_CASE("a narrow screen drops a site's folders and keeps its line") {
  report::Report report;
  report.sites = {held_at("weather/solver/halo/exchange.cpp", 412, 1)};
  Rates rates;
  const Snapshot snapshot = take_snapshot(report, 0, rates, "");
  const auto row_at = [&](size_t columns) { return screen_lines(snapshot, {}, {columns, 10}).at(3); };
  CHECK_THAT(row_at(80), Catch::Contains(" exchange.cpp:412"));
  CHECK_THAT(row_at(81), Catch::Contains(" weather/solver/halo/exchange.cpp:412"));
}

TEST_CASE("the letter inside a function key is no command") {
  View view;
  press_keys(view, "\x1bOQ\x1b[1;5Q\x1b[", {}, 1);
  CHECK_FALSE(view.quit);
  press_keys(view, "q", {}, 1);
  CHECK(view.quit);
}

}  // namespace
}  // namespace gpuleak::cli
