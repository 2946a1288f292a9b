#include "report/ci/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/render/finding_text.h"
#include "report/render/words.h"

namespace gpuleak::ci {
namespace {

std::vector<std::string> commands_of(const report::Finding& finding, const report::Report& report) {
  constexpr size_t kMost = 3;
  constexpr size_t kLongest = 200;
  std::vector<std::string> commands;
  for (const report::Share& share : finding.shares) {
    const std::string command =
        shorten(report::terminal_safe(report::format_command(report.processes.at(share.process).command)), kLongest);
    if (command.empty() || std::ranges::find(commands, command) != commands.end()) continue;
    if (commands.size() == kMost) {
      commands.emplace_back("others");
      break;
    }
    commands.push_back(command);
  }
  return commands;
}

}  // namespace

std::vector<const report::Finding*> shown_findings(const report::Report& report, const report::RenderOptions& options) {
  std::vector<const report::Finding*> shown;
  for (const report::Finding& finding : report.findings) {
    if (options.notes || finding.severity != report::Severity::note) shown.push_back(&finding);
  }
  return shown;
}

bool counts_as_failure(const report::Finding& finding, report::FailOn fail_on) {
  return finding.severity <= (fail_on == report::FailOn::warning ? report::Severity::warning : report::Severity::error);
}

bool finished(const report::Report& report) {
  const auto exited = [](const report::Process& process) {
    return process.state == ProcessState::exited || process.replaced;
  };
  const auto killed = [](const report::Run& run) { return run.ending.signal.has_value(); };
  return std::ranges::all_of(report.processes, exited) && std::ranges::none_of(report.runs, killed);
}

std::string seen_in(const report::Finding& finding, const report::Report& report) {
  const std::vector<std::string> commands = commands_of(finding, report);
  return commands.empty() ? "" : fmt::format("Seen in {}.", report::format_list(commands));
}

std::string summary_of(const report::Finding& finding, const report::Report& report) {
  constexpr size_t kLongestPart = 400;
  const auto safe = [](std::string_view part) { return shorten(report::terminal_safe(part), kLongestPart); };
  std::string text = safe(report::headline(finding));
  if (finding.site && !finding.site->function.empty()) text += ", in " + safe(finding.site->function);
  text += '.';
  if (!finding.change_detail.empty()) text += fmt::format(" It is {}.", safe(finding.change_detail));
  for (const std::string& note : finding.notes) text += fmt::format(" Note: {}.", safe(note));
  if (!finding.help.empty()) text += fmt::format(" Help: {}.", safe(finding.help));
  if (const std::string commands = seen_in(finding, report); !commands.empty()) text += ' ' + commands;
  return text;
}

std::vector<Step> history_of(const report::Finding& finding) {
  const report::Stacks& stacks = finding.stacks;
  std::vector<Step> steps{{"acquired", stacks.acquired.get()},
                          {"opened in another process", stacks.imported.get()},
                          {"released", stacks.released.get()},
                          {"offending call", stacks.offending.get()}};
  std::erase_if(steps, [](const Step& step) { return step.trace == nullptr; });
  return steps;
}

std::string shorten(std::string text, size_t bytes) {
  constexpr std::string_view kMore = "...";
  if (text.size() <= bytes) return text;
  size_t end = bytes - kMore.size();
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;
  text.resize(end);
  text += kMore;
  return text;
}

std::string percent_encode(std::string_view text, bool (*needs_it)(unsigned char)) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += needs_it(byte) ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return encoded;
}

}  // namespace gpuleak::ci
