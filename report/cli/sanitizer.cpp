#include "report/cli/sanitizer.h"

#include <cstdlib>
#include <iostream>
#include <optional>

#include "report/cli/run.h"
#include "report/cli/sanitizer_options.h"
#include "report/cli/scratch_folder.h"
#include "report/format/launcher.h"
#include "report/output/sanitizer_log.h"
#include "report/policy/baseline.h"
#include "report/policy/verdict.h"
#include "report/system/files.h"
#include "report/text/utf8.h"

namespace gpuleak::cli {
namespace {

constexpr std::string_view kSubcommand = "memcheck";

// A suite would otherwise leave a folder for each test. Ranks must share theirs.
bool keeps_records() { return std::getenv("GPULEAK_DIR") != nullptr || detect_launch().ranks.value_or(1) > 1; }

void write_log(const report::Report& report, const SanitizerOptions& options) {
  report::RenderOptions render;
  render.fail_on = options.fail_on;
  render.source_root = std::filesystem::current_path();
  const std::string log = sanitizer_log(report, render, options.prefix);
  if (options.log_file.empty()) {
    std::cout << log << std::flush;
    return;
  }
  report::write_file(options.log_file, log);
  if (report::exit_status(report, options.fail_on) != report::kStatusClean) {
    std::cerr << report::terminal_safe("gpuleak: " + report::verdict(report) + " See " + options.log_file) << '\n';
  }
}

}  // namespace

bool is_sanitizer_command(const std::vector<std::string>& arguments) {
  return !arguments.empty() && (arguments.front() == kSubcommand || is_sanitizer_flag(arguments.front()));
}

int run_as_sanitizer(const std::vector<std::string>& arguments) {
  const bool named = arguments.front() == kSubcommand;
  const SanitizerOptions options = parse_sanitizer_options({arguments.begin() + (named ? 1 : 0), arguments.end()});
  if (options.help) {
    std::cout << sanitizer_help();
    return report::kStatusClean;
  }

  // Bad files are found before the program has spent its time, and no earlier run's log stays behind.
  Loader loader(options.analysis);
  const auto baseline =
      options.baseline.empty() ? std::nullopt : std::optional(report::read_baseline(options.baseline));
  if (!options.log_file.empty()) report::write_file(options.log_file, report::sanitizer_heading(options.prefix));

  std::optional<ScratchFolder> scratch;
  RunOptions run;
  run.command = options.command;
  if (!keeps_records()) run.folder = scratch.emplace(writable_folder()).path();
  const RunOutcome outcome = run_preloaded(run);
  const int own_status = shell_status(outcome.ending);
  if (!outcome.last) return own_status;

  report::Report report = loader.load({outcome.folder}, outcome.selection);
  if (baseline) apply_baseline(report, *baseline, options.baseline);
  if (!options.leak_check) {
    std::erase_if(report.findings, [](const report::Finding& finding) { return is_about_holding(finding.kind); });
    report.remarks.emplace_back("leaks are left out, as --leak-check is no");
  }
  write_log(report, options);

  if (own_status != 0) return own_status;
  const int status = report::exit_status(report, options.fail_on);
  return status == report::kStatusFindings ? options.error_status : status;
}

}  // namespace gpuleak::cli
