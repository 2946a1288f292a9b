#include "report/cli/launch/discard.h"

#include <fmt/core.h>

#include <set>

#include "report/cli/launch/roster.h"
#include "report/evidence/evidence.h"
#include "report/format/report_folder.h"

namespace gpuleak::cli {

std::string discard_folder(const RunOutcome& run) {
  if (run.folder_is_named) return "it was named with --dir or GPULEAK_DIR";
  // Their wrappers may still be reading it, or starting their next commands.
  if (run.folder_is_shared) return "the job's ranks share it; put one `gpuleak run` before the launcher instead";

  std::set<std::filesystem::path> own{run.folder / kIgnoreFile};
  const report::Listing listing = report::list_evidence({run.folder}, run.selection);
  for (const auto* entries : {&listing.runs, &listing.others}) {
    for (const report::Entry& entry : *entries) own.insert({entry.ledger, entry.pointer, entry.document});
  }
  const std::vector<std::string> names = report::names_in(run.folder);
  for (const std::string& name : names) {
    if (!own.contains(run.folder / name) && !is_roster_file(name))
      return fmt::format("{} in it is not part of the report", name);
  }
  std::error_code error;
  for (const std::string& name : names) std::filesystem::remove(run.folder / name, error);
  std::filesystem::remove(run.folder, error);
  return error ? error.message() : "";
}

}  // namespace gpuleak::cli
