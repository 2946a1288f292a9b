// The docs' tables.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "report/format/kinds.h"
#include "report/output/registry.h"
#include "report/reference/entries.h"
#include "report/reference/parts.h"
#include "report/text/words.h"

namespace gpuleak::reference {
namespace {

std::string row(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + replaced(cell, '|', "\\|") + " |";
  return line + "\n";
}

std::string options_table() {
  std::string table = "| Option | Commands | Effect |\n|---|---|---|\n";
  for (const cli::Option& option : cli::all_options()) {
    if (is_listed(option) && option.commands != cli::Names{"memcheck"})
      table += row({heading_of(option), fmt::format("{}", fmt::join(option.commands, ", ")), effect_of(option)});
  }
  return table;
}

std::string memcheck_table() {
  std::string table = "| Flag | Meaning |\n|---|---|\n";
  for (const cli::Option& option : cli::all_options()) {
    if (is_listed(option) && std::count(option.commands.begin(), option.commands.end(), "memcheck") > 0)
      table += row({heading_of(option), effect_of(option)});
  }
  return table;
}

std::string variables_table() {
  std::string table = "| Variable | Effect |\n|---|---|\n";
  std::vector<std::string> internal;
  for (const variable::Variable& variable : variable::kAll) {
    if (variable.effect.empty()) {
      internal.push_back(heading_of(variable));
    } else {
      table += row({heading_of(variable), std::string(variable.effect)});
    }
  }
  return fmt::format("{}\ngpuleak itself sets these for child processes:\n{}.\n", table, report::format_list(internal));
}

std::string formats_table() {
  std::string table = "| Format | Extension | Purpose |\n|---|---|---|\n";
  for (const report::OutputFormat& format : report::output_formats()) {
    const std::string extension = format.extension.empty() ? "" : fmt::format("`{}`", format.extension);
    table += row({fmt::format("`{}`", format.name), extension, std::string(format.purpose)});
  }
  return table;
}

std::string kinds_table() {
  std::string table = "| Kind | Meaning | Severity |\n|---|---|---|\n";
  for (const KindRow& kind : kKindTable)
    table +=
        row({fmt::format("[`{0}`](#{0})", kind.name), std::string(kind.meaning), std::string(name_of(kind.severity))});
  return table;
}

std::string resources_table() {
  std::string table = "| Resource | Usual release |\n|---|---|\n";
  for (const ResourceRow& resource : kResourceTable) {
    if (&resource == &row_of(Resource::unknown)) continue;
    std::vector<std::string> calls;
    for (const std::string_view call : {resource.release.runtime, resource.release.driver}) {
      if (!call.empty()) calls.push_back(fmt::format("`{}`", call));
    }
    table += row({fmt::format("`{}`", resource.name), fmt::format("{}", fmt::join(calls, ", "))});
  }
  return table;
}

}  // namespace

std::span<const Part> markdown_parts() {
  static constexpr auto kParts = std::to_array<Part>({
      {"kinds", kinds_table},
      {"resources", resources_table},
      {"options", options_table},
      {"memcheck", memcheck_table},
      {"formats", formats_table},
      {"variables", variables_table},
  });
  return kParts;
}

}  // namespace gpuleak::reference
