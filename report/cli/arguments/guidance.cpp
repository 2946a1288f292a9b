#include "report/cli/arguments/guidance.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "report/cli/arguments/options.h"
#include "report/format/text_tools.h"
#include "report/system/files.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

// Whether so many slips lead from one to the other: a letter that is added, dropped, changed or swapped with the next.
bool is_within_slips(std::string_view typed, std::string_view meant, int slips) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(typed, meant).in1 - typed.begin());
  typed.remove_prefix(same);
  meant.remove_prefix(same);
  if (typed.empty() || meant.empty()) return std::ssize(typed) + std::ssize(meant) <= slips;
  if (slips == 0) return false;
  const auto rest_is_near = [&](size_t in_typed, size_t in_meant) {
    return is_within_slips(typed.substr(in_typed), meant.substr(in_meant), slips - 1);
  };
  const bool swapped = typed.size() > 1 && meant.size() > 1 && typed[0] == meant[1] && typed[1] == meant[0];
  return rest_is_near(1, 0) || rest_is_near(0, 1) || rest_is_near(1, 1) || (swapped && rest_is_near(2, 2));
}

// Empty if there is none.
std::string nearest_subcommand(std::span<const Command> commands, const std::string& word) {
  const std::string typed = report::lower_case(word);
  const auto is_near = [&](std::string_view name) {
    return (typed.size() >= 3 && name.starts_with(typed)) || is_within_slips(typed, name, name.size() > 4 ? 2 : 1);
  };
  const auto found = std::ranges::find_if(commands, is_near, &Command::name);
  if (found != commands.end()) return std::string(found->name);
  return is_near("help") ? "help" : is_near("version") ? "--version" : "";
}

const Option* option_called(const std::string& word) {
  const std::string flag = word.substr(0, word.find('='));
  const auto found = std::ranges::find_if(all_options(), [&](const Option& option) { return option.has_flag(flag); });
  return found != all_options().end() ? &*found : nullptr;
}

bool is_recorded(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) || path.extension() == ".json" || path.extension() == ".ledger";
}

// As srun and tox are, which look like slips.
bool is_on_path(const std::string& word) {
  std::istringstream folders(report::environment_variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / word).c_str(), X_OK) == 0) return true;
  }
  return false;
}

std::string command_line_of(std::string_view subcommand, std::vector<std::string> words) {
  words.insert(words.begin(), {"gpuleak", std::string(subcommand)});
  return report::format_command(words);
}

}  // namespace

std::string guidance_for(std::span<const Command> commands, std::vector<std::string> words) {
  auto operand = words.begin();
  const Option* last = nullptr;
  while (operand != words.end() && operand->starts_with('-') && *operand != "--") {
    last = option_called(*operand);
    if (last == nullptr) return {};
    const bool has_value = !last->is_switch() && operand->find('=') == std::string::npos;
    if (++operand != words.end() && has_value && *operand != "--") ++operand;
  }
  if (operand == words.end()) {
    return last == nullptr
               ? ""
               : fmt::format("options follow a subcommand, and {} belongs to {}; see gpuleak --help", last->flags,
                             report::format_list({last->commands.begin(), last->commands.end()}));
  }
  const std::string word = *operand;
  if (std::ranges::count(commands, word, &Command::name) > 0) {
    words.erase(operand);
    return "the subcommand comes first: " + command_line_of(word, words);
  }
  if (is_recorded(word)) return "a subcommand is missing; to read a report, write: " + command_line_of("report", words);
  const bool is_path = word.find('/') != std::string::npos;
  if (const std::string meant = is_path ? "" : nearest_subcommand(commands, word);
      !meant.empty() && !is_on_path(word)) {
    words.erase(operand);
    return fmt::format("'{}' is not a subcommand; you may mean: {}", word, command_line_of(meant, words));
  }
  if (word != "--") operand = words.insert(operand, "--");
  if (operand + 1 == words.end()) words.emplace_back("PROGRAM");
  const std::string mistake = is_path || word == "--"
                                  ? "a subcommand is missing"
                                  : fmt::format("'{}' is not a subcommand (see gpuleak --help)", word);
  return fmt::format("{}; to check a program, write: {}", mistake, command_line_of("run", words));
}

std::string guidance_for_subcommand(std::span<const Command> commands, const std::string& word) {
  const std::string meant = nearest_subcommand(commands, word);
  const bool has_help = std::ranges::count(commands, meant, &Command::name) > 0;
  return fmt::format("'{}' is not a subcommand; {}", word,
                     has_help ? "you may mean: gpuleak help " + meant : "see gpuleak --help");
}

}  // namespace gpuleak::cli
