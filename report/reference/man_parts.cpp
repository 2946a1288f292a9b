// The man page's lists.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/cli/arguments/markup.h"
#include "report/cli/commands/commands.h"
#include "report/output/registry.h"
#include "report/reference/entries.h"
#include "report/reference/parts.h"
#include "report/text/words.h"

namespace gpuleak::reference {
namespace {

std::string man_entry(std::string_view heading, std::string_view text) {
  return fmt::format(".TP\n{}\n{}.\n", cli::to_roff(heading), cli::to_roff(text));
}

std::string man_synopsis() {
  std::string roff;
  for (const cli::Command& command : cli::all_commands()) {
    roff += cli::to_roff("`" + cli::usage_of(command) + "`") + "\n";
  }
  return roff;
}

std::string man_commands() {
  std::string roff;
  for (const cli::Command& command : cli::all_commands()) {
    roff += man_entry(fmt::format("`{}`", command.name), sentences(command.summary, command.detail));
  }
  return roff;
}

// A section for each set of commands.
std::string man_options() {
  std::string roff;
  std::vector<cli::Names> done;
  for (const cli::Option& first : cli::all_options()) {
    if (!is_listed(first) || std::count(done.begin(), done.end(), first.commands) > 0) continue;
    done.push_back(first.commands);
    roff += ".SS For " + report::format_list({first.commands.begin(), first.commands.end()}) + "\n";
    for (const cli::Option& option : cli::all_options()) {
      if (is_listed(option) && option.commands == first.commands)
        roff += man_entry(heading_of(option), effect_of(option));
    }
  }
  return roff;
}

std::string man_formats() {
  std::string roff;
  for (const report::OutputFormat& format : report::output_formats()) {
    const std::string extension = format.extension.empty() ? "" : fmt::format(" ({})", format.extension);
    roff += man_entry(fmt::format("`{}`{}", format.name, extension), format.purpose);
  }
  return roff;
}

std::string man_variables() {
  std::string roff;
  for (const variable::Variable& variable : variable::kAll) {
    if (!variable.effect.empty()) roff += man_entry(heading_of(variable), variable.effect);
  }
  return roff;
}

}  // namespace

std::span<const Part> man_parts() {
  static constexpr auto kParts = std::to_array<Part>({
      {"synopsis", man_synopsis},
      {"commands", man_commands},
      {"options", man_options},
      {"formats", man_formats},
      {"variables", man_variables},
  });
  return kParts;
}

}  // namespace gpuleak::reference
