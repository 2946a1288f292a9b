#include "report/cli/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <optional>

#include "report/cli/message.h"
#include "report/evidence/evidence.h"
#include "report/model/phrases.h"
#include "report/output/text/diff.h"
#include "report/policy/baseline.h"
#include "report/system/files.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

namespace fs = std::filesystem;

// Reads all of the user's files first, so that a mistake in one shows before a long job rather than after it.
class Judge {
 public:
  explicit Judge(const Request& request) : request_(request), loader_(request.analysis) {
    if (!request.baseline.empty()) baseline_ = report::read_baseline(request.baseline);
  }

  int judge(const std::vector<fs::path>& paths, const report::Selection& selection = {}) {
    report::Report result = loader_.load(paths, selection);
    if (baseline_) report::apply_baseline(result, *baseline_, request_.baseline);
    if (!present(result, request_.presentation)) return report::kStatusNoVerdict;
    return exit_status(result, request_.presentation.options.fail_on);
  }

 private:
  const Request& request_;
  Loader loader_;
  std::optional<report::Report> baseline_;
};

}  // namespace

int report_command(const Request& request) { return Judge(request).judge(report::paths_or_newest_run(request.paths)); }

int run_command(const Request& request) {
  Judge judge(request);
  for (const Output& output : request.presentation.outputs) {
    if (!output.file.empty()) report::check_writable(output.file);
  }
  const RunOutcome run = run_preloaded(request.run);
  const int own_status = shell_status(run.ending);
  if (run.last) {
    const int status = judge.judge({run.folder}, run.selection);
    return own_status != 0 ? own_status : status;
  }
  // The launcher is about to end the other ranks, and perhaps the wrapper that would have reported.
  if (own_status != 0) {
    print_message(fmt::format("{} {}; for the report, run: {}", request.run.command.front(), format_ending(run.ending),
                              report::format_command({"gpuleak", "report", run.folder})));
  }
  return own_status;
}

int diff_command(const Request& request) {
  Loader loader(request.analysis);
  const report::Report before = loader.load({request.paths.at(0)});
  const report::Report after = loader.load({request.paths.at(1)});
  report::RenderOptions options = request.presentation.options;
  options.colour = uses_colour(request.presentation.colour, STDOUT_FILENO);
  return report::run_diff(before, after, options, std::cout);
}

int top_command(const Request& request) {
  AnalysisOptions analysis = request.analysis;
  analysis.progress = false;
  Loader loader(analysis);
  const std::vector<fs::path> paths = report::paths_or_newest_run(request.paths);
  TopOptions options = request.top;
  options.source_root = request.presentation.options.source_root;
  return run_top(options, [&](bool running_only) {
    report::Selection selection;
    selection.running_only = running_only;
    return loader.load(paths, selection);
  });
}

}  // namespace gpuleak::cli
