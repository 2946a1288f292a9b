#include "report/cli/top/watch.h"

#include <langinfo.h>

#include <algorithm>
#include <clocale>
#include <iostream>
#include <thread>

#include "report/cli/top/screen.h"
#include "report/policy/gate.h"

namespace gpuleak::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Reads the run again and again, and remembers what the rates need.
class Watcher {
 public:
  Watcher(const TopOptions& options, const ReadRun& read_run) : options_(options), read_run_(read_run) {}

  void refresh() {
    const Clock::time_point began = Clock::now();
    // What a process left at its exit is no longer on the GPU, so it is shown only once all have ended.
    report::Report report = read_run_(true);
    if (report.processes.empty()) report = read_run_(false);
    const double seconds = std::chrono::duration<double>(began.time_since_epoch()).count();
    snapshot_ = take_snapshot(report, seconds, rates_, options_.source_root);
    ++readings_;
    // However long a reading takes, the program keeps at least half of that core.
    const Clock::time_point ended = Clock::now();
    const auto interval = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options_.interval));
    due_ = std::max(began + interval, ended + (ended - began));
  }

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] uint64_t readings() const { return readings_; }
  [[nodiscard]] Clock::time_point due() const { return due_; }
  [[nodiscard]] int status() const { return snapshot_.readable ? report::kStatusClean : report::kStatusNoVerdict; }

 private:
  const TopOptions& options_;
  const ReadRun& read_run_;
  Rates rates_;
  Snapshot snapshot_;
  uint64_t readings_ = 0;
  Clock::time_point due_;
};

void print_tables(Watcher& watcher, const View& view, uint64_t iterations) {
  for (;;) {
    for (const std::string& line : plain_lines(watcher.snapshot(), view)) std::cout << line << '\n';
    std::cout.flush();
    if (!std::cout || watcher.readings() >= iterations) return;
    std::cout << '\n';
    std::this_thread::sleep_until(watcher.due());
    watcher.refresh();
  }
}

void show_screen(Watcher& watcher, View view, uint64_t iterations) {
  Terminal terminal;
  while (!view.quit && !terminal.hung_up()) {
    const ScreenSize size = Terminal::size();
    Terminal::draw(screen_lines(watcher.snapshot(), view, size));
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(watcher.due() - Clock::now());
    press_keys(view, terminal.wait(std::max(left, std::chrono::milliseconds(0))), watcher.snapshot(), size.lines / 2);
    if (view.quit || Clock::now() < watcher.due()) continue;
    if (watcher.readings() == iterations) return;
    watcher.refresh();
  }
}

}  // namespace

int run_top(const TopOptions& options, const ReadRun& read_run) {
  std::setlocale(LC_CTYPE, "");
  const char* no_colour = std::getenv("NO_COLOR");
  View view;
  view.sort = options.sort;
  view.processes = options.processes;
  view.unicode = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  view.colour = no_colour == nullptr || *no_colour == '\0';

  Watcher watcher(options, read_run);
  watcher.refresh();
  if (options.plain || !has_full_screen()) {
    print_tables(watcher, view, options.iterations);
  } else {
    show_screen(watcher, view, options.iterations);
  }
  return watcher.status();
}

}  // namespace gpuleak::cli
