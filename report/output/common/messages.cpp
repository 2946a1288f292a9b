#include "report/output/common/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

std::vector<std::string> commands_of(const Finding& finding, const Report& report) {
  constexpr size_t kMost = 3;
  constexpr size_t kLongest = 200;
  std::vector<std::string> commands;
  for (const Share& share : finding.shares) {
    const std::string command =
        shorten(terminal_safe(format_command(report.processes.at(share.process).command)), kLongest);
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

std::vector<const Finding*> shown_findings(const Report& report, const RenderOptions& options) {
  std::vector<const Finding*> shown;
  for (const Finding& finding : report.findings) {
    if (is_shown(finding, options)) shown.push_back(&finding);
  }
  return shown;
}

std::string seen_in(const Finding& finding, const Report& report) {
  const std::vector<std::string> commands = commands_of(finding, report);
  return commands.empty() ? "" : fmt::format("Seen in {}.", format_list(commands));
}

std::string summary_of(const Finding& finding, const Report& report) {
  constexpr size_t kLongestPart = 400;
  const auto safe = [](std::string_view part) { return shorten(terminal_safe(part), kLongestPart); };
  std::string text = safe(headline(finding));
  if (finding.site && !finding.site->function.empty()) text += ", in " + safe(finding.site->shown_name());
  text += '.';
  if (!finding.change_detail.empty()) text += fmt::format(" It is {}.", safe(finding.change_detail));
  if (!finding.tests.empty()) text += fmt::format(" It happened in {}.", safe(format_tests(finding.tests)));
  if (!finding.held_by.empty()) text += fmt::format(" It is still referenced by {}.", safe(finding.held_by));
  for (const std::string& note : finding.notes) text += fmt::format(" Note: {}.", safe(note));
  if (!finding.help.empty()) text += fmt::format(" Help: {}.", safe(finding.help));
  if (const std::string commands = seen_in(finding, report); !commands.empty()) text += ' ' + commands;
  return text;
}

std::vector<Step> history_of(const Finding& finding) {
  const Stacks& stacks = finding.stacks;
  std::vector<Step> steps{{"acquired", stacks.acquired.get()},
                          {"opened in another process", stacks.imported.get()},
                          {"released", stacks.released.get()},
                          {"offending call", stacks.offending.get()}};
  std::erase_if(steps, [](const Step& step) { return step.trace == nullptr; });
  return steps;
}

std::string percent_encode(std::string_view text, bool (*needs_it)(unsigned char)) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += needs_it(byte) ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return encoded;
}

}  // namespace gpuleak::report
