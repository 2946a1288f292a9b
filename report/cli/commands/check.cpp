#include "report/cli/commands/check.h"

#include "report/model/growth_groups.h"
#include "report/policy/baseline.h"

namespace gpuleak::cli {

Check::Check(const AnalysisOptions& analysis, std::string baseline, Show show)
    : loader_(analysis), baseline_name_(std::move(baseline)), show_(std::move(show)) {
  if (!baseline_name_.empty()) baseline_ = report::read_baseline(baseline_name_);
}

int Check::read(const std::vector<std::filesystem::path>& paths, const report::Selection& selection) {
  const report::Activity activity = reporting_on(paths);
  return judge(loader_.load(paths, selection));
}

int Check::judge(report::Report result) {
  if (baseline_) report::apply_baseline(result, *baseline_, baseline_name_);
  report::fold_growth(result);
  return show_(result);
}

Check::Result Check::run(const RunOptions& options) {
  const RunOutcome outcome = run_preloaded(options);
  const int own_status = shell_status(outcome.ending);
  if (!outcome.last) return {own_status, outcome};
  const report::Activity activity = reporting_on({outcome.folder});
  report::Report result = loader_.load({outcome.folder}, outcome.selection);
  for (const std::string& sentence : outcome.unrecorded)
    result.problems.push_back({report::Cause::incomplete_record, sentence});
  const bool is_clean = exit_status(result, {.severity = Severity::warning, .unjudged = true}) == report::kStatusClean;
  const int status = judge(std::move(result));
  return {own_status != 0 ? own_status : status, outcome, is_clean && status == report::kStatusClean};
}

Check presenting_check(const Request& request, Presentation presentation) {
  return {with_progress(request.analysis), request.baseline,
          [presentation = std::move(presentation)](const report::Report& result) {
            return present(result, presentation) ? exit_status(result, presentation.options.fail_on)
                                                 : report::kStatusNoVerdict;
          }};
}

}  // namespace gpuleak::cli
