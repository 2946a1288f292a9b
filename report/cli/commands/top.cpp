#include "report/cli/commands/commands.h"
#include "report/cli/top/watch.h"
#include "report/evidence/evidence.h"

namespace gpuleak::cli {

int top_command(const Request& request) {
  Loader loader(request.analysis);
  const std::vector<std::filesystem::path> paths = report::paths_or_newest_run(request.paths);
  const report::Activity activity = reporting_on(paths);
  TopOptions options = request.top;
  options.source_root = request.render.source_root;
  return run_top(options, [&](bool running_only) {
    report::Selection selection;
    selection.running_only = running_only;
    return loader.load(paths, selection);
  });
}

}  // namespace gpuleak::cli
