#include "report/cli/launch/roster.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <thread>
#include <tuple>
#include <utility>

#include "report/cli/io/message.h"
#include "report/cli/launch/child.h"
#include "report/cli/launch/job_folder.h"
#include "report/evidence/evidence.h"
#include "report/format/input_error.h"
#include "report/format/report_folder.h"
#include "report/format/variables.h"
#include "report/system/files.h"
#include "report/system/host.h"
#include "report/text/ranges.h"

namespace gpuleak::cli {
namespace {

namespace fs = std::filesystem;

// False if something else has the name. Any other trouble shows when the folder is used.
bool make_automatic_folder(const fs::path& folder, bool shared) {
  if (make_report_folder(folder) || errno != EEXIST) return true;
  std::error_code ignored;
  return shared && fs::is_directory(fs::symlink_status(folder, ignored)) && access(folder.c_str(), W_OK) == 0;
}

std::string job_of(const Launch& launch, bool automatic_folder) {
  if (!launch.has_peers()) return fmt::format("{}.{}", report::host_name(), getpid());
  // Ranks that were given one folder belong together, whoever started each.
  const std::string name = !launch.name.empty() ? launch.name : automatic_folder ? launch.job : "job";
  return launch.ranks ? fmt::format("{}.of{}", name, *launch.ranks) : name;
}

// False if a signal asks the wrapper to stop.
bool pause_briefly() {
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return !HeldSignals::asked_to_stop();
}

}  // namespace

Seconds rank_wait() {
  const std::string text = report::environment_variable(variable::kRankWait.name);
  if (text.empty()) return Seconds(10);
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end == '\0' && seconds >= 0) return Seconds(seconds);
  throw report::InputError(
      fmt::format("{} is '{}'; set it to a number of seconds, such as 30", variable::kRankWait.name, text));
}

bool is_roster_file(const fs::path& file) {
  const fs::path extension = file.extension();
  return extension == ".started" || extension == ".merged" || extension == ".closed";
}

Roster::Roster(const RunFolder& folder, Launch launch, Seconds wait)
    : launch_(std::move(launch)), rank_(launch_.rank.value_or(0)), wait_(wait), folder_(folder.path) {
  if (!folder.automatic) make_named_folder(folder_);
  const std::string job = job_of(launch_, folder.automatic);
  // A job's name can come again, and in containers every run has the same pid.
  for (int attempt = 1; !presence_; ++attempt) {
    run_ = fmt::format("{}-{}", job, attempt);
    if (folder.automatic) {
      if (attempt > 1) folder_ = fmt::format("{}.{}", folder.path.string(), attempt);
      if (!make_automatic_folder(folder_, launch_.has_peers())) continue;
    }
    if (can_join(folder.automatic)) presence_ = Presence::claim(file(rank_, "started"));
  }
  if (launch_.has_peers()) presence_->touch_every(touch_period());
}

bool Roster::finish(std::string_view run_file_text, bool failed) {
  report::replace_file(file(rank_, "run"), run_file_text);
  if (!launch_.has_peers()) return true;
  Roll roll = read_roll();
  // Whoever closed the run may have read the folder too early for this rank: better two reports than none.
  if (roll.closed) return true;

  const auto deadline = std::chrono::steady_clock::now() + wait_;
  for (bool patient = !failed;; roll = read_roll()) {
    if (another_is_running(roll) || roll.closed) return false;
    if (launch_.ranks && std::ssize(roll.ended) >= *launch_.ranks) return claim("merged");
    const std::vector<int32_t> missing = never_came(roll);
    if (missing.empty() || !patient) return claim("closed");
    if (std::chrono::steady_clock::now() < deadline) {
      patient = pause_briefly();
      continue;
    }
    if (!claim("closed")) return false;
    print_message(fmt::format(
        "no wrapper of {} came to {} within {:g} s. Give every rank a wrapper and one --dir that all nodes share, or "
        "raise {}. If the rank is only inherited, or to judge each by itself, set {}=1",
        report::format_ranks(missing), folder_.string(), wait_.count(), variable::kRankWait.name,
        variable::kAlone.name));
    return true;
  }
}

fs::path Roster::file(int32_t rank, std::string_view extension) const {
  return folder_ / fmt::format("{}.{}.{}", run_, rank, extension);
}

bool Roster::claim(std::string_view extension) const {
  return report::create_file(folder_ / fmt::format("{}.{}", run_, extension), "");
}

// From a listing, since NFS would go on answering that a file which was once asked for does not exist.
Roster::Roll Roster::read_roll() const {
  Roll roll;
  const std::string prefix = run_ + ".";
  for (const std::string& name : report::names_in(folder_)) {
    if (!name.starts_with(prefix)) {
      roll.other_files |= name != kIgnoreFile;
      continue;
    }
    const std::string_view rest = std::string_view(name).substr(prefix.size());
    roll.merged |= rest == "merged";
    roll.closed |= rest == "closed";
    int32_t rank = -1;
    const std::string_view extension(std::from_chars(rest.begin(), rest.end(), rank).ptr, rest.end());
    if (rank >= 0 && extension == ".started") roll.started.insert(rank);
    if (rank >= 0 && extension == ".run") roll.ended.insert(rank);
  }
  return roll;
}

bool Roster::any_alive(const std::set<int32_t>& ranks) const {
  // The nearest first: they are the likeliest to be on this host, where the answer takes no time.
  std::vector<int32_t> nearest(ranks.begin(), ranks.end());
  std::ranges::sort(nearest, {}, [&](int32_t rank) { return std::abs(rank - rank_); });
  std::vector<fs::path> files;
  files.reserve(nearest.size());
  for (const int32_t rank : nearest) files.push_back(file(rank, "started"));
  return any_is_present(files, std::max(wait_, 5 * touch_period()));
}

// However large the job, the file system sees fewer than a thousand touches a second.
Seconds Roster::touch_period() const { return Seconds(0.5 + launch_.ranks.value_or(0) / 1000.0); }

bool Roster::can_join(bool wants_own_folder) const {
  for (Roll roll = read_roll(); !roll.merged && !roll.closed && !roll.has(rank_);) {
    const bool unused = roll.started.empty() && roll.ended.empty();
    if (unused ? !(wants_own_folder && roll.other_files) : any_alive(roll.started)) return true;
    // A newcomer may have taken the run over meanwhile.
    if (const Roll before = std::exchange(roll, read_roll()); before != roll) continue;
    // This spares later ranks the watching.
    if (!unused) std::ignore = claim("closed");
    break;
  }
  return false;
}

// If none is, `roll` is one that stayed the same while they were looked at.
bool Roster::another_is_running(Roll& roll) const {
  for (;;) {
    std::set<int32_t> running;
    std::ranges::set_difference(roll.started, roll.ended, std::inserter(running, running.end()));
    running.erase(rank_);
    if (any_alive(running)) return true;
    if (const Roll before = std::exchange(roll, read_roll()); before == roll) return false;
  }
}

// Without the job's size, a rank that has yet to start cannot be foreseen.
std::vector<int32_t> Roster::never_came(const Roll& roll) const {
  constexpr size_t kMost = 1 << 20;  // the size is whatever the environment says
  std::vector<int32_t> ranks;
  for (int32_t rank = 0; rank < launch_.ranks.value_or(0) && ranks.size() < kMost; ++rank) {
    if (rank != rank_ && !roll.has(rank)) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace gpuleak::cli
