// gpuleak top: who holds what, while the program runs.
#pragma once
#include <cstdint>
#include <functional>
#include <string>

#include "report/model/report.h"

namespace gpuleak::cli {

// `usual` is what grows steadily, the fastest first, and then the rest by size: their rates swing from one reading to
// the next.
enum class SortKey : uint8_t { size, growth, count, usual };

struct TopOptions {
  double interval = 1;  // seconds between readings
  SortKey sort = SortKey::usual;
  bool processes = false;   // list them instead of sites
  bool plain = false;       // as when standard output is no terminal
  uint64_t iterations = 0;  // 0: one plain table, or a screen until the user quits
  std::string source_root;
};

// Reads the run as it is now: only the processes that are still running, or all of them.
using ReadRun = std::function<report::Report(bool running_only)>;

// Returns 0, or 2 if the last reading had no process or could not read one.
int run_top(const TopOptions& options, const ReadRun& read_run);

}  // namespace gpuleak::cli
