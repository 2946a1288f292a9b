#include "report/model/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/format/text_tools.h"
#include "report/model/code_names.h"
#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::report {

std::string format_amount(Resource resource, const Usage& usage) {
  std::string noun(row_of(resource).noun);
  if (!row_of(resource).is_memory) {
    return format_count(usage.count, noun) + (usage.bytes > 0 ? " (" + format_bytes(usage.bytes) + ")" : "");
  }
  const std::string blocks = format_count(usage.count, "allocation");
  if (usage.bytes == 0) return usage.count == 1 ? noun : blocks + " of " + noun;
  return format_bytes(usage.bytes) + " of " + noun + (usage.count > 1 ? " in " + blocks : "");
}

std::string format_rate(const Growth& growth) {
  const bool slow = growth.count_per_second > 0 && growth.count_per_second < 0.1;
  const double scale = slow ? 3600 : 1;
  std::string count = two_or_more_digits(growth.count_per_second * scale) + (slow ? " an hour" : " a second");
  if (growth.bytes_per_second <= 0) return count;
  const auto bytes = static_cast<uint64_t>(std::min(std::ceil(growth.bytes_per_second * scale), 1e18));
  return format_bytes(bytes) + (slow ? "/h" : "/s") + (growth.count_per_second > 0 ? " (" + count + ")" : "");
}

std::string format_place(const Frame& frame, std::string_view root) {
  if (!frame.file.empty()) return fmt::format("{}:{}", relative_path(frame.file, root), frame.line);
  return fmt::format("{}{}{:#x}", file_name(frame.module), frame.module.empty() ? "" : "+", frame.offset);
}

std::string format_frame(const Frame& frame, std::string_view root) {
  return format_place(frame, root) + (frame.function.empty() ? "" : " in " + frame.shown_name());
}

std::string format_tests(const std::vector<TestShare>& tests) {
  constexpr size_t kMostTests = 3;
  constexpr size_t kLongestParameter = 100;
  std::vector<std::string> names;
  for (const TestShare& test : tests) {
    if (names.size() == kMostTests) {
      names.push_back(fmt::format("{} more", tests.size() - kMostTests));
      break;
    }
    names.push_back(test.parameter.empty()
                        ? test.name
                        : fmt::format("{} ({})", test.name, shorten(test.parameter, kLongestParameter)));
  }
  return (tests.size() == 1 ? "test " : format_count(tests.size(), "test") + ": ") + format_list(names);
}

std::string format_process(const Process& process) {
  if (process.rank) return fmt::format("rank {}", *process.rank);
  if (process.command.empty()) return fmt::format("pid {}", process.pid);
  return fmt::format("{} (pid {})", file_name(process.command.front()), process.pid);
}

std::string format_ending(const Ending& ending) {
  if (ending.signal) return "was killed by " + signal_name(*ending.signal);
  return ending.exit_status ? fmt::format("exited with status {}", *ending.exit_status) : "";
}

}  // namespace gpuleak::report
