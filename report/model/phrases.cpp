#include "report/model/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <csignal>

#include "report/format/text_tools.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

std::string signal_name(int32_t signal) {
  static constexpr auto kSignals = std::to_array<std::pair<int32_t, std::string_view>>({{SIGHUP, "HUP"},
                                                                                        {SIGINT, "INT"},
                                                                                        {SIGQUIT, "QUIT"},
                                                                                        {SIGILL, "ILL"},
                                                                                        {SIGTRAP, "TRAP"},
                                                                                        {SIGABRT, "ABRT"},
                                                                                        {SIGBUS, "BUS"},
                                                                                        {SIGFPE, "FPE"},
                                                                                        {SIGKILL, "KILL"},
                                                                                        {SIGUSR1, "USR1"},
                                                                                        {SIGSEGV, "SEGV"},
                                                                                        {SIGUSR2, "USR2"},
                                                                                        {SIGPIPE, "PIPE"},
                                                                                        {SIGALRM, "ALRM"},
                                                                                        {SIGTERM, "TERM"},
                                                                                        {SIGXCPU, "XCPU"},
                                                                                        {SIGXFSZ, "XFSZ"},
                                                                                        {SIGSYS, "SYS"}});
  for (const auto& [number, name] : kSignals) {
    if (number == signal) return fmt::format("SIG{}", name);
  }
  return fmt::format("signal {}", signal);
}

}  // namespace

std::string resource_noun(Resource resource) {
  if (resource == Resource::unknown) return "resource";
  std::string noun(name_of(resource));
  std::ranges::replace(noun, '-', ' ');
  if (noun.starts_with("vmm")) noun.replace(0, 3, "VMM");
  if (noun.starts_with("ipc")) noun.replace(0, 3, "IPC");
  return noun;
}

std::string format_amount(Resource resource, const Usage& usage) {
  const std::string noun = resource_noun(resource);
  if (!noun.ends_with(" memory")) {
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
  return format_place(frame, root) + (frame.function.empty() ? "" : " in " + frame.function);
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
