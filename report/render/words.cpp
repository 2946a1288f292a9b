#include "report/render/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <csignal>

#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

std::string with_separators(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string two_or_more_digits(double value) { return fmt::format("{:.{}f}", value, value < 9.95 ? 1 : 0); }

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

struct Character {
  uint32_t code = 0;
  size_t length = 0;  // 0 if the text does not start with UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return {};
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr auto kLeast = std::to_array<uint32_t>({0, 0, 0x80, 0x800, 0x10000});
  const bool valid = code >= kLeast[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return valid ? Character{code, length} : Character{};
}

bool steers_terminal(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::string_view kPrefixes = "KMGTPE";
  double value = static_cast<double>(bytes) / 1024;
  size_t prefix = 0;
  for (; value >= 1023.5; ++prefix) value /= 1024;
  return fmt::format("{} {}iB", two_or_more_digits(value), kPrefixes[prefix]);
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 120) return two_or_more_digits(seconds) + " s";
  if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 48 * 3600) return two_or_more_digits(seconds / 3600) + " h";
  return two_or_more_digits(seconds / (24 * 3600)) + " days";
}

std::string format_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_separators(count), noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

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

std::string format_list(const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  return text;
}

std::string relative_path(std::string_view path, std::string_view root) {
  if (root.ends_with('/')) root.remove_suffix(1);
  const bool inside = !root.empty() && path.starts_with(root) && path.substr(root.size()).starts_with('/');
  return std::string(inside ? path.substr(root.size() + 1) : path);
}

std::string format_place(const Frame& frame, std::string_view root) {
  if (!frame.file.empty()) return fmt::format("{}:{}", relative_path(frame.file, root), frame.line);
  return fmt::format("{}{}{:#x}", file_name(frame.module), frame.module.empty() ? "" : "+", frame.offset);
}

std::string format_frame(const Frame& frame, std::string_view root) {
  return format_place(frame, root) + (frame.function.empty() ? "" : " in " + frame.function);
}

std::string format_command(const std::vector<std::string>& command) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=./:,@%").find(c) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : command) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    text += '\'';
  }
  return text;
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

std::string terminal_safe(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (length > 0 && !steers_terminal(code)) {
      safe += text.substr(0, length);
    } else if (length > 1) {
      safe += fmt::format("\\u{:04x}", code);
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

}  // namespace gpuleak::report
