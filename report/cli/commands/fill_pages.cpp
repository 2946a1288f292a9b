// Keeps the man page and the docs in step with the tables of commands, options, formats and variables. In a page, the
// lines between two comments, "begin NAME" and "end NAME", are replaced by the part of that name.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/cli/arguments/markup.h"
#include "report/cli/arguments/options.h"
#include "report/cli/commands/commands.h"
#include "report/evidence/evidence.h"
#include "report/format/text_tools.h"
#include "report/format/variables.h"
#include "report/output/registry.h"
#include "report/system/files.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

bool is_listed(const Option& option) { return !option.is_operand() && !option.help.empty(); }

std::string sentences(std::string_view first, std::string_view second) {
  return second.empty() ? std::string(first) : fmt::format("{}. {}", first, second);
}

std::string replaced(std::string text, char character, std::string_view with) {
  for (size_t at = 0; (at = text.find(character, at)) != std::string::npos; at += with.size())
    text.replace(at, 1, with);
  return text;
}

std::string heading_of(const Option& option) {
  return fmt::format("`{}{}{}`", replaced(std::string(option.flags), ',', "`, `"), option.is_switch() ? "" : " ",
                     option.value_text());
}

std::string effect_of(const Option& option) {
  return sentences(sentences(option.help, option.detail), option.takes == Takes::many ? "It can be repeated" : "");
}

std::string heading_of(const variable::Variable& variable) {
  return fmt::format("`{}{}{}`", variable.name, variable.setting.empty() ? "" : "=", variable.setting);
}

std::string row(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + replaced(cell, '|', "\\|") + " |";
  return line + "\n";
}

std::string options_table() {
  std::string table = "| Option | Commands | Effect |\n|---|---|---|\n";
  for (const Option& option : all_options()) {
    if (is_listed(option) && option.commands != Names{"memcheck"})
      table += row({heading_of(option), fmt::format("{}", fmt::join(option.commands, ", ")), effect_of(option)});
  }
  return table;
}

std::string memcheck_table() {
  std::string table = "| Flag | Meaning |\n|---|---|\n";
  for (const Option& option : all_options()) {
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

std::string man_entry(std::string_view heading, std::string_view text) {
  return fmt::format(".TP\n{}\n{}.\n", to_roff(heading), to_roff(text));
}

std::string man_synopsis() {
  std::string roff;
  for (const Command& command : all_commands()) {
    if (!command.summary.empty()) roff += to_roff("`" + usage_of(command) + "`") + "\n";
  }
  return roff;
}

std::string man_commands() {
  std::string roff;
  for (const Command& command : all_commands()) {
    if (!command.summary.empty())
      roff += man_entry(fmt::format("`{}`", command.name), sentences(command.summary, command.detail));
  }
  return roff;
}

// A section for each set of commands.
std::string man_options() {
  std::string roff;
  std::vector<Names> done;
  for (const Option& first : all_options()) {
    if (!is_listed(first) || std::count(done.begin(), done.end(), first.commands) > 0) continue;
    done.push_back(first.commands);
    roff += ".SS For " + report::format_list({first.commands.begin(), first.commands.end()}) + "\n";
    for (const Option& option : all_options()) {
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

struct Part {
  std::string_view begin;
  std::string_view end;
  std::string (*make)();
};

constexpr auto kParts = std::to_array<Part>({
    {"<!-- begin options -->\n", "<!-- end options -->\n", options_table},
    {"<!-- begin memcheck -->\n", "<!-- end memcheck -->\n", memcheck_table},
    {"<!-- begin formats -->\n", "<!-- end formats -->\n", formats_table},
    {"<!-- begin variables -->\n", "<!-- end variables -->\n", variables_table},
    {".\\\" begin synopsis\n", ".\\\" end synopsis\n", man_synopsis},
    {".\\\" begin commands\n", ".\\\" end commands\n", man_commands},
    {".\\\" begin options\n", ".\\\" end options\n", man_options},
    {".\\\" begin formats\n", ".\\\" end formats\n", man_formats},
    {".\\\" begin variables\n", ".\\\" end variables\n", man_variables},
});

std::string filled(std::string page, const std::string& path) {
  for (const Part& part : kParts) {
    const size_t begin = page.find(part.begin);
    if (begin == std::string::npos) continue;
    const size_t first = begin + part.begin.size();
    const size_t end = page.find(part.end, first);
    if (end == std::string::npos)
      throw InputError(fmt::format("{}: a part has no end; add the line {}", path, report::trim(part.end)));
    page.replace(first, end - first, part.make());
  }
  return page;
}

}  // namespace

int fill_pages_command(const Request& request) {
  for (const std::string& path : request.paths) {
    const std::string page = report::read_file(path, report::kLargestSmallFile);
    if (const std::string text = filled(page, path); text != page) report::write_file(path, text);
  }
  return report::kStatusClean;
}

}  // namespace gpuleak::cli
