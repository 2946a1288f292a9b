#include "report/output/text/diff.h"

#include <unistd.h>

#include <iostream>

#include "report/cli/commands/commands.h"

namespace gpuleak::cli {

int diff_command(const Request& request) {
  Loader loader(with_progress(request.analysis));
  const report::Activity activity("comparing", request.paths.at(0) + " with " + request.paths.at(1));
  const report::Report before = loader.load({request.paths.at(0)});
  const report::Report after = loader.load({request.paths.at(1)});
  report::RenderOptions options = request.render;
  options.colour = uses_colour(request.colour, STDOUT_FILENO);
  return report::run_diff(before, after, options, std::cout);
}

}  // namespace gpuleak::cli
