#include <fmt/core.h>

#include "report/cli/commands/check.h"
#include "report/cli/commands/commands.h"
#include "report/cli/io/message.h"
#include "report/cli/launch/discard.h"
#include "report/model/phrases.h"
#include "report/system/files.h"
#include "report/text/words.h"

namespace gpuleak::cli {

int run_command(const Request& request) {
  const std::vector<Output> outputs = outputs_for(request.outputs);
  Check check = presenting_check(request, {outputs, request.render, request.colour, /*beside_program=*/true});
  for (const Output& output : outputs) {
    if (!output.file.empty()) report::check_writable(output.file);
  }
  const auto [status, outcome, is_clean] = check.run(request.run);
  if (request.discards_clean && is_clean && status == report::kStatusClean) {
    if (const std::string reason = discard_folder(outcome); !reason.empty())
      print_message(fmt::format("{} is not discarded: {}", outcome.folder.string(), reason));
  }
  // The launcher is about to end the other ranks, and perhaps the wrapper that would have reported.
  if (!outcome.last && status != 0) {
    print_message(fmt::format("{} {}; for the report, run: {}", request.run.command.front(),
                              format_ending(outcome.ending),
                              report::format_command({"gpuleak", "report", outcome.folder})));
  }
  return status;
}

}  // namespace gpuleak::cli
