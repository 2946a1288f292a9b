#include "report/cli/launch/job_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <tuple>
#include <utility>

#include "report/format/report_folder.h"
#include "report/system/files.h"

namespace gpuleak::cli {
namespace {

namespace fs = std::filesystem;

// Follows the path in a note that must stay while any rank lives.
constexpr std::string_view kKeep("\0", 1);

void make_private_folders(const fs::path& folder) {
  fs::path so_far;
  for (const fs::path& part : folder) mkdir((so_far /= part).c_str(), 0700);
}

// The home folder is the one place that most clusters' nodes share and that every rank can name.
fs::path note_for(const Launch& launch) {
  const std::string name = fmt::format("{}.of{}", launch.key, launch.ranks.value_or(0));
  fs::path cache = report::environment_variable("XDG_CACHE_HOME");
  if (!cache.is_absolute()) cache = fs::path(report::environment_variable("HOME")) / ".cache";
  if (cache.is_absolute() && access(cache.parent_path().c_str(), F_OK) == 0) {
    const fs::path notes = cache / "gpuleak/jobs";
    make_private_folders(notes);
    if (access(notes.c_str(), W_OK) == 0) return notes / name;
  }
  return fmt::format("/tmp/gpuleak-{}.{}", geteuid(), name);
}

}  // namespace

JobFolder::JobFolder(fs::path proposal, const Launch& launch) : path_(std::move(proposal)) {
  // Only the folder that they share shows that ranks without a name belong together.
  if (!launch.has_peers() || launch.key.empty()) return;
  note_path_ = note_for(launch);
  constexpr int kTries = 200;
  for (int tries = 0; tries < kTries && !agree(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

JobFolder::~JobFolder() {
  if (note_ && note_->lock_alone() && note_is_current()) unlink(note_path_.c_str());
}

void JobFolder::leave(bool every_rank_came) {
  if (!note_ || note_->text().ends_with(kKeep)) return;
  // This rank's next command may then follow the note, and so the others' must too.
  if (!every_rank_came) return note_->append(kKeep);
  if (note_is_current()) unlink(note_path_.c_str());
}

bool JobFolder::note_is_current() const {
  const auto held = note_ ? note_->status() : std::nullopt;
  struct stat named {};
  return held && lstat(note_path_.c_str(), &named) == 0 && named.st_ino == held->st_ino;
}

bool JobFolder::agree() {
  const LockedFile& note = note_.emplace(note_path_, O_RDWR | O_CREAT);
  if (const auto status = note.status(); !status || status->st_uid != geteuid()) {
    note_.reset();
    return true;
  }
  const bool first = note.lock_alone();
  if (!first && !note.lock_shared()) return errno != EAGAIN && errno != EACCES;
  if (!note_is_current()) return false;

  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  if (first) {
    std::ignore = note.set_text((here / path_).string()) && note.lock_shared();
    return true;
  }
  const std::string text = note.text();
  const fs::path chosen = text.substr(0, text.find(kKeep));
  if (chosen.is_absolute() && access(chosen.parent_path().c_str(), W_OK) == 0)
    path_ = chosen.parent_path() == here ? chosen.filename() : chosen;
  return true;
}

void make_named_folder(const fs::path& folder) {
  const fs::path named = folder.has_filename() ? folder : folder.parent_path();
  make_private_folders(named.parent_path());
  make_report_folder(named);
}

}  // namespace gpuleak::cli
