// Runs a command under the preload.
#pragma once
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "report/cli/io/load.h"
#include "report/format/input_error.h"

namespace gpuleak::cli {

struct RunOptions {
  std::vector<std::string> command;
  std::string folder;                            // empty for $GPULEAK_DIR or else a new folder in the working directory
  std::map<std::string, std::string> variables;  // for the preload
};

struct RunOutcome {
  report::Ending ending;
  std::filesystem::path folder;
  report::Selection selection;          // for Loader::load({folder}, selection)
  bool last = true;                     // false in a rank's wrapper if another is going to report
  std::vector<std::string> unrecorded;  // what went wrong and is not in the folder, as sentences
  bool folder_is_named = false;         // by the user
  bool folder_is_shared = false;        // with other ranks' wrappers
};

// The command could not be started. `status` is a shell's: 127 if it was not found, else 126.
struct LaunchError : InputError {
  LaunchError(const std::string& message, int status) : InputError(message), status(status) {}
  int status;
};

// Forwards signals, waits, stores the ending and collects node-local ledgers. Throws InputError or LaunchError.
RunOutcome run_preloaded(const RunOptions& options);

// The exit status, or 128 and the signal.
int shell_status(const report::Ending& ending);

}  // namespace gpuleak::cli
