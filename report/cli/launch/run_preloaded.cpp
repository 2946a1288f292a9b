#include "report/cli/launch/run_preloaded.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "report/cli/io/message.h"
#include "report/cli/launch/child.h"
#include "report/cli/launch/discard.h"
#include "report/cli/launch/job_folder.h"
#include "report/cli/launch/preload_path.h"
#include "report/cli/launch/roster.h"
#include "report/cli/launch/witness.h"
#include "report/evidence/evidence.h"
#include "report/format/input_error.h"
#include "report/format/variables.h"
#include "report/system/files.h"
#include "report/system/host.h"

namespace gpuleak::cli {
namespace {

namespace fs = std::filesystem;

// LD_PRELOAD splits at spaces and colons, so such a library is reached through a link to its folder.
class PreloadName {
 public:
  explicit PreloadName(const fs::path& library) : name_(library) {
    if (!splits(name_)) return;
    std::string folder = "/tmp/gpuleak-XXXXXX";
    if (splits(library.filename()) || mkdtemp(folder.data()) == nullptr) {
      throw InputError(
          fmt::format("{}: LD_PRELOAD cannot hold a space or a colon; move it to a path without them", name_));
    }
    link_ = fs::path(folder) / "lib";
    fs::create_directory_symlink(library.parent_path(), link_);
    name_ = link_ / library.filename();
  }
  PreloadName(const PreloadName&) = delete;
  PreloadName& operator=(const PreloadName&) = delete;
  ~PreloadName() {
    if (!link_.empty() && unlink(link_.c_str()) == 0) rmdir(link_.parent_path().c_str());
  }

  [[nodiscard]] const std::string& get() const { return name_; }

 private:
  static bool splits(const std::string& path) { return path.find_first_of(" :") != std::string::npos; }

  std::string name_;
  fs::path link_;
};

std::string automatic_folder(const RunOptions& options, Launch launch) {
  // The roster tells one job from the next, so no pid is needed that the ranks might not share.
  if (launch.has_peers() && !launch.name.empty()) launch.job = launch.name;
  const std::string programs = report::environment_variable("OMPI_NUM_APP_CTX");
  return default_folder_name(programs.empty() || programs == "1" ? options.command.front() : "mpmd", launch);
}

std::string joined(const std::string& first, std::string_view separator, const std::string& second) {
  return first.empty() || second.empty() ? first + second : fmt::format("{}{}{}", first, separator, second);
}

std::map<std::string, std::string> variables_for(const RunOptions& options, const RunOutcome& run,
                                                 const std::string& preload, const Witness& witness) {
  const std::string preloads = report::environment_variable("LD_PRELOAD");
  const bool already = preloads.find("libgpuleak.so") != std::string::npos;
  std::map<std::string, std::string> variables{
      {"LD_PRELOAD", already ? preloads : joined(preloads, ":", preload)},
      {variable::kDir.name, fs::absolute(run.folder)},
      {variable::kRunId.name, run.selection.run_id},
      {variable::kRunParent.name, std::to_string(getpid())},
      {variable::kRunSocket.name, witness.address()},
      {variable::kQuiet.name, std::string(variable::kQuiet.setting)},
      // Without this, an AddressSanitizer build refuses to start behind any preload.
      {"ASAN_OPTIONS", joined("verify_asan_link_order=0", ":", report::environment_variable("ASAN_OPTIONS"))},
  };
  variables.insert(options.variables.begin(), options.variables.end());
  if (report::environment_variable(variable::kFollow.name).empty())
    variables.emplace(variable::kFollow.name, variable::kFollow.setting);
  return variables;
}

record::Identity identity_of(pid_t child, const RunOptions& options, const Launch& launch, const std::string& run_id) {
  record::Identity identity;
  identity.host = report::host_name();
  identity.boot_id = report::boot_id();
  identity.pid = child;
  identity.start_ticks = report::start_ticks(child).value_or(0);
  identity.command = options.command;
  identity.rank = launch.rank;
  identity.ranks = launch.ranks;
  identity.job = launch.job;
  identity.run_id = run_id;
  return identity;
}

}  // namespace

RunOutcome run_preloaded(const RunOptions& options) {
  if (options.command.empty()) throw InputError("no command to run; write gpuleak run -- PROGRAM [ARGUMENT...]");
  const PreloadName preload(find_preload());
  const Launch launch = detect_launch();
  const Seconds wait = rank_wait();
  RunFolder folder{options.folder.empty() ? report::environment_variable(variable::kDir.name) : options.folder};
  std::optional<JobFolder> job_folder;
  if (folder.path.empty()) folder = {job_folder.emplace(automatic_folder(options, launch), launch).path(), true};

  RunOutcome run;
  std::optional<Roster> roster;
  try {
    roster.emplace(folder, launch, wait);
  } catch (const InputError& error) {
    print_message(
        fmt::format("{}. The program runs, but cannot be checked; name another folder with --dir", error.what()));
    run.unrecorded.emplace_back(error.what());
  }
  run.folder = roster ? roster->folder() : folder.path;
  run.folder_is_named = !folder.automatic;
  run.folder_is_shared = launch.has_peers();
  // Other ranks may have begun, so what is there already says nothing to a rank.
  run.selection.needs_run_id = launch.rank.has_value();
  if (!launch.rank) {
    const std::vector<std::string> names = report::names_in(run.folder);
    run.selection.earlier.insert(names.begin(), names.end());
  }
  run.selection.run_id =
      joined(report::environment_variable(variable::kRunId.name), "/", roster ? roster->run_name() : "unrecorded");

  const HeldSignals signals;
  Witness witness(run.folder, signals);
  pid_t child = 0;
  try {
    child = start_child(options.command, variables_for(options, run, preload.get(), witness), signals);
  } catch (const LaunchError&) {
    roster.reset();
    discard_folder(run);
    throw;
  }
  const record::Identity identity = identity_of(child, options, launch, run.selection.run_id);
  run.ending = wait_for_child(child, signals, [&] { witness.listen(); });
  report::RunFile result{identity, run.ending, report::monotonic_now()};
  witness.conclude(result);
  report::collect_ledgers(run.folder, run.selection);
  try {
    if (roster) run.last = roster->finish(report::run_file_text(result), run.ending.failed());
  } catch (const InputError& error) {
    run.unrecorded.push_back(fmt::format("{}; name a writable folder with free space with --dir", error.what()));
    run.unrecorded.insert(run.unrecorded.end(), result.losses.begin(), result.losses.end());
  }
  if (roster && job_folder && launch.has_peers()) job_folder->leave(roster->every_rank_came());
  return run;
}

int shell_status(const report::Ending& ending) {
  return ending.signal ? 128 + *ending.signal : ending.exit_status.value_or(0);
}

}  // namespace gpuleak::cli
