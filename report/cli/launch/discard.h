// Removing the folder of a run.
#pragma once
#include <string>

#include "report/cli/launch/run_preloaded.h"

namespace gpuleak::cli {

// Only if it was made for this command alone, and holds nothing but gpuleak's files. Gives the reason if it stays.
std::string discard_folder(const RunOutcome& run);

}  // namespace gpuleak::cli
