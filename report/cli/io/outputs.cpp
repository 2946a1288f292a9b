#include "report/cli/io/outputs.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <sstream>

#include "report/cli/io/message.h"
#include "report/cli/io/rule_file.h"
#include "report/format/input_error.h"
#include "report/output/registry.h"
#include "report/output/text/text.h"
#include "report/policy/verdict.h"
#include "report/system/files.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

using report::InputError;

constexpr const char* kRules = "suppressions";

bool stdout_is_stderr() {
  struct stat out {};
  struct stat err {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

void write_output(const report::Report& report, const Output& output, const Presentation& presentation) {
  const bool to_stderr = output.file.empty() && output.format == "text" && presentation.beside_program;
  report::RenderOptions options = presentation.options;
  const int descriptor = !output.file.empty() ? -1 : to_stderr ? STDERR_FILENO : STDOUT_FILENO;
  options.colour = output.format == "text" && uses_colour(presentation.colour, descriptor);
  std::ostringstream text;
  report::output_format(output.format).render(report, options, text);
  if (output.file.empty()) return report::write_stream(descriptor, text.view());
  if (output.format == kRules) return add_to_rule_file(output.file, text.view());
  // Each step of a job adds to its summary.
  report::write_file(output.file, text.view(), output.file == report::environment_variable("GITHUB_STEP_SUMMARY"));
}

void choose_format(Output& output) {
  const report::OutputFormat* format = report::format_for_file(output.file);
  output.format = format != nullptr ? format->name : "text";
  output.has_unknown_extension = format == nullptr && std::filesystem::path(output.file).has_extension();
}

void warn_of_extension(const Output& output) {
  std::error_code ignored;
  if (!output.has_unknown_extension || std::filesystem::is_other(output.file, ignored)) return;
  std::vector<std::string> known;
  for (const report::OutputFormat& format : report::output_formats()) {
    if (!format.extension.empty()) known.emplace_back(format.extension);
  }
  print_message(
      fmt::format("warning: {} was written as text, since no format has its extension. Put --format FORMAT before "
                  "its -o, or use one of {}",
                  output.file, report::format_list(known)));
}

// Also by another path or a link.
bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return !a.empty() && !b.empty() && !std::filesystem::is_other(a, ignored) && resolved(a) == resolved(b);
}

}  // namespace

std::vector<Output> pair_outputs(const std::vector<OutputFlag>& flags) {
  std::vector<Output> outputs;
  // With as many formats as files they pair in order, however they are mixed.
  const bool balanced = 2 * std::ranges::count_if(flags, &OutputFlag::is_format) == std::ssize(flags);
  size_t formats = 0;
  size_t files = 0;
  for (const auto& [is_format, value] : flags) {
    if (value.empty()) throw InputError("-o needs the name of a file, or - for the standard stream");
    size_t index = (is_format ? formats : files)++;
    if (!balanced) index = outputs.size() - (!is_format && !outputs.empty() && outputs.back().file.empty() ? 1 : 0);
    if (index == outputs.size()) outputs.emplace_back();
    (is_format ? outputs[index].format : outputs[index].file) = value;
  }
  std::set<std::filesystem::path> taken;
  for (Output& output : outputs) {
    if (output.format.empty()) choose_format(output);
    if (output.file == "-") output.file.clear();
    if (output.file.empty() && report::output_format(output.format).for_log) continue;
    if (!taken.insert(std::filesystem::path(output.file).lexically_normal()).second) {
      throw InputError(fmt::format("two formats would be written to {}; give each --format a -o FILE of its own",
                                   output.file.empty() ? "standard output" : output.file));
    }
  }
  return outputs;
}

std::vector<Output> outputs_for(const OutputFlags& flags) {
  std::vector<Output> outputs = pair_outputs(flags.in_order);
  if (flags.suppressions) {
    const std::string file = *flags.suppressions == "-" ? "" : *flags.suppressions;
    if (file.empty() && flags.in_order.size() == 1 && !flags.in_order.front().is_format) {
      outputs.front() = {kRules, outputs.front().file};
    } else {
      outputs.push_back({kRules, file});
    }
  }
  for (const Output& rules : outputs) {
    if (rules.format != kRules || rules.file.empty()) continue;
    check_rule_file(rules.file);
    const auto collides = [&](const Output& other) {
      return other.format != kRules && is_same_file(other.file, rules.file);
    };
    if (std::ranges::any_of(outputs, collides))
      throw InputError(fmt::format("{} is named both for suppressions and for a report; name two files", rules.file));
  }
  return outputs;
}

bool uses_colour(Colour choice, int descriptor) {
  if (choice != Colour::automatic) return choice == Colour::always;
  return isatty(descriptor) != 0 && report::environment_variable("NO_COLOR").empty() &&
         report::environment_variable("TERM") != "dumb";
}

bool present(const report::Report& report, const Presentation& presentation) {
  std::vector<Output> outputs = presentation.outputs;
  const auto is_text = [](const Output& output) { return output.format == "text"; };
  const auto is_own_report = [](const Output& output) { return output.format != kRules || output.file.empty(); };
  if (presentation.beside_program ? std::ranges::none_of(outputs, is_text)
                                  : std::ranges::none_of(outputs, is_own_report)) {
    outputs.insert(outputs.begin(), {"text", ""});
  }
  // A pager or a closed terminal can hold up a stream, or end this process.
  std::stable_partition(outputs.begin(), outputs.end(), [](const Output& output) { return !output.file.empty(); });
  std::vector<std::string> failures;
  bool on_stderr = false;
  bool on_stdout = false;
  for (const Output& output : outputs) {
    try {
      write_output(report, output, presentation);
      warn_of_extension(output);
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
    on_stdout |= output.file.empty();
    on_stderr |= output.file.empty() && is_text(output) && (presentation.beside_program || stdout_is_stderr());
  }
  for (const std::string& failure : failures) print_message(failure);
  if (on_stderr) return failures.empty();
  report::RenderOptions options = presentation.options;
  options.colour = uses_colour(presentation.colour, STDERR_FILENO);
  std::cerr << problems_text(report, options);
  if (!on_stdout && exit_status(report, options.fail_on) == report::kStatusFindings) print_message(verdict(report));
  return failures.empty();
}

}  // namespace gpuleak::cli
