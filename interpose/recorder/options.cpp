#include "interpose/recorder/options.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "interpose/loader/lookup.h"
#include "interpose/system/files.h"
#include "report/format/live_process.h"
#include "report/format/text_tools.h"

namespace gpuleak::recorder {
namespace {

std::string value_of(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool flag(const char* name, bool otherwise) {
  const std::string value = value_of(name);
  return value.empty() ? otherwise : !means_off(value.c_str());
}

std::string absolute(const std::string& path) {
  return path.empty() || path.starts_with('/') ? path : system::working_directory() + "/" + path;
}

std::string new_folder(const Launch& launch) {
  const std::string plain = absolute(default_folder_name(program_invocation_name, launch));
  std::string folder = plain;
  // In a container every run can have the same pid. The ranks of a job, though, must agree on the name.
  for (int n = 2; launch.job.empty() && system::exists(folder); ++n) folder = plain + "." + std::to_string(n);
  return folder;
}

Options read_options() {
  Options read;
  read.launch = detect_launch();
  read.folder = absolute(value_of(variable::kDir.name));
  read.folder_is_automatic = read.folder.empty();
  if (read.folder.empty()) read.folder = value_of(variable::kAutoDir.name);
  if (read.folder.empty()) read.folder = new_folder(read.launch);
  while (read.folder.size() > 1 && read.folder.ends_with('/')) read.folder.pop_back();
  read.ledger_folder = absolute(value_of(variable::kLedgerDir.name));
  read.temporary_folder = absolute(value_of("TMPDIR"));
  read.run_id = value_of(variable::kRunId.name);
  read.run_socket = value_of(variable::kRunSocket.name);
  read.search_ms = value_of(variable::kSearchMs.name);
  read.stacks = value_of(variable::kStacks.name);
  read.started_by_run = value_of(variable::kRunParent.name) == std::to_string(getppid());
  read.pools = flag(variable::kPools.name, false);
  read.tensors = read.pools || flag(variable::kTensors.name, false);
  read.patch = flag(variable::kPatch.name, true);
  read.order = flag(variable::kOrder.name, true);
  read.follow = flag(variable::kFollow.name, false);
  read.quiet = flag(variable::kQuiet.name, false);
  read.libunwind = value_of(variable::kUnwinder.name) != variable::kUnwinder.setting;
  return read;
}

// Each command typed at a prompt is a run of its own.
bool is_interactive_shell() { return isatty(STDIN_FILENO) != 0 && LiveProcess::self().is_interactive_shell(); }

}  // namespace

std::optional<uint32_t> chosen_limit(const variable::Variable& variable, const std::string& typed, uint32_t example) {
  const auto limit = report::whole_number<uint32_t>(typed);
  if (!limit && !typed.empty()) {
    system::say(std::string(variable.name) + " is '" + typed +
                "', so the usual limit holds; set it to a whole number, such as " + std::to_string(example));
  }
  return limit;
}

bool means_off(const char* value) {
  return std::ranges::any_of(std::array{"0", "no", "off", "false"},
                             [&](const char* word) { return strcasecmp(value, word) == 0; });
}

const Options& options() {
  // No guard variable and no destructor: it is needed before constructors, across forks and after destructors.
  static constinit std::atomic<const Options*> known{nullptr};
  if (const Options* options = known.load(std::memory_order_acquire)) return *options;
  const Options* expected = nullptr;
  const auto* read = new Options(read_options());
  if (!known.compare_exchange_strong(expected, read)) delete read;
  return *known;
}

// Shells define a setenv of their own, which is not ready before main.
void set_variable(const char* name, const std::string& value) {
  loader::NextDefinition<int(const char*, const char*, int)>("setenv").get()(name, value.c_str(), 1);
}

void export_folders() {
  if (options().folder_is_automatic && !is_interactive_shell()) set_variable(variable::kAutoDir.name, options().folder);
  const auto make_absolute = [](const variable::Variable& variable, const std::string& folder) {
    const std::string given = value_of(variable.name);
    if (!given.empty() && !given.starts_with('/')) set_variable(variable.name, folder);
  };
  make_absolute(variable::kDir, options().folder);
  make_absolute(variable::kLedgerDir, options().ledger_folder);
}

bool claim_rank() {
  const Launch& launch = options().launch;
  if (!launch.rank) return false;
  const std::string claim = options().folder + ":" + std::to_string(*launch.rank);
  if (value_of(variable::kMarkedRank.name) == claim) return false;
  set_variable(variable::kMarkedRank.name, claim);
  return true;
}

}  // namespace gpuleak::recorder
