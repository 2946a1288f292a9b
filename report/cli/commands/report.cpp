#include <utility>

#include "report/cli/commands/check.h"
#include "report/cli/commands/commands.h"
#include "report/evidence/evidence.h"

namespace gpuleak::cli {

int report_command(const Request& request) {
  std::vector<std::string> paths = request.paths;
  OutputFlags flags = request.outputs;
  // `--gen-suppressions gpuleak.app.1` means the folder to read.
  if (flags.suppressions && std::filesystem::is_directory(*flags.suppressions))
    paths.push_back(std::exchange(*flags.suppressions, ""));
  return presenting_check(request, {outputs_for(flags), request.render, request.colour})
      .read(report::paths_or_newest_run(paths));
}

}  // namespace gpuleak::cli
