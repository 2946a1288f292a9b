#include "interpose/recorder/report_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "interpose/recorder/identity.h"
#include "interpose/recorder/options.h"
#include "interpose/system/clock.h"
#include "interpose/system/files.h"
#include "report/format/announcement.h"
#include "report/format/ledger_file.h"
#include "report/format/process_json.h"
#include "report/format/report_folder.h"

namespace gpuleak::recorder {
namespace {

constexpr mode_t kPrivate = 0700;
constexpr const char* kDraft = ".ledger.tmp";
constexpr const char* kClaim = ".claim.tmp";

// On failure errno says why.
bool prepare_folder() {
  const std::string& folder = options().folder;
  for (size_t slash = 0; !system::exists(folder) && slash != std::string::npos;) {
    slash = folder.find('/', slash + 1);
    if (slash != std::string::npos) {
      mkdir(folder.substr(0, slash).c_str(), kPrivate);
    } else if (const system::Undisturbed undisturbed; !make_report_folder(folder) && errno != EEXIST) {
      return false;
    }
  }
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0) return false;
  // Anyone can guess an automatic name and plant something there. A folder that the user named may be shared.
  const bool foreign = status.st_uid != geteuid() && status.st_uid != 0;
  const bool planted =
      options().folder_is_automatic ? foreign || S_ISLNK(status.st_mode) : foreign && S_ISLNK(status.st_mode);
  if (planted) errno = EPERM;
  return !planted;
}

std::string stem_for(uint32_t pid, int number) {
  return options().folder + "/" + ledger::file_name_for(pid, number, "").data();
}

// A pid comes back after exec, in a reused folder, and in containers that share a host name. The first stem that has
// none of these endings is the caller's until it removes STEM + `claim`. Empty if the folder cannot be written.
std::string claim_stem(uint32_t pid, const char* claim, std::initializer_list<const char*> endings) {
  for (int number = 1;; ++number) {
    std::string stem = stem_for(pid, number);
    if (const system::File file(stem + claim, O_WRONLY | O_CREAT | O_EXCL); !file) {
      if (errno == EEXIST) continue;
      return {};
    }
    if (std::ranges::none_of(endings, [&](const char* ending) { return system::exists(stem + ending); })) return stem;
    unlink((stem + claim).c_str());
  }
}

std::string cannot_write() { return "cannot write to " + options().folder + ": " + std::strerror(errno); }

// Needs no free block. A reader takes it for damaged evidence, where no file at all would go unnoticed.
void leave_empty(const std::string& path) { const system::File empty(path, O_WRONLY | O_CREAT | O_EXCL); }

}  // namespace

void leave_marker() {
  constexpr const char* kMarkerClaim = ".marker.tmp";
  const record::Identity identity = identify_process();
  const std::string stem = prepare_folder() ? claim_stem(identity.pid, kMarkerClaim, {".marker"}) : "";
  if (stem.empty()) return;
  system::replace_file(stem + ".marker", record::marker_text(identity));
  unlink((stem + kMarkerClaim).c_str());
}

void announce_process(std::string_view stem, std::string_view fault) {
  const system::Undisturbed undisturbed;
  std::array<char, 128> name{};
  std::snprintf(name.data(), name.size(), "%.100s (pid %d)", program_invocation_short_name, getpid());
  announce(options().run_socket, {name.data(), stem, fault});
}

ReportFiles::ReportFiles(const record::Identity& identity) : identity_(identity) {
  if (prepare_folder()) stem_ = claim_stem(identity.pid, kClaim, {".ledger", ".json", ".pointer", kDraft});
  claimed_ = !stem_.empty();
  if (!claimed_) {
    storage_.fail(cannot_write());
    stem_ = stem_for(identity.pid, 1);
    return;
  }
  const bool beside_report = options().ledger_folder.empty() && ledger::safe_to_map(options().folder);
  if (beside_report && storage_.create(stem_ + kDraft)) return;
  on_node_ = create_on_node();
  if (!on_node_) storage_.fail("cannot keep a ledger for " + options().folder + ": " + std::strerror(errno));
}

bool ReportFiles::create_on_node() {
  const std::string name =
      "/gpuleak." + std::to_string(getpid()) + "." + std::to_string(system::precise_now()) + ".ledger";
  const std::string& chosen = options().ledger_folder;
  const auto folders =
      chosen.empty() ? std::vector<std::string>{"/dev/shm", options().temporary_folder, "/tmp"} : std::vector{chosen};
  for (const std::string& folder : folders) {
    errno = EOPNOTSUPP;
    if (ledger::safe_to_map(folder) && storage_.create(folder + name)) return true;
  }
  return false;
}

void ReportFiles::reveal(ledger::Ledger& ledger) {
  if (storage_.fault().empty()) {
    const bool named = on_node_ ? system::replace_file(stem_ + ".pointer", storage_.path() + "\n")
                                : storage_.rename_to(stem_ + ".ledger");
    if (!named) storage_.fail(cannot_write());
  }
  if (!storage_.fault().empty()) {
    ledger.mark_incomplete(storage_.fault());
    storage_.remove();
    write_interim(ledger);
  }
  if (claimed_) unlink((stem_ + kClaim).c_str());
  announce_process(claimed_ ? stem_ : "", storage_.fault());
}

void ReportFiles::write_interim(ledger::Ledger& ledger) {
  constexpr uint64_t kLeastPause = 1'000'000'000;
  constexpr uint64_t kPausePerWork = 200;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const uint64_t start = system::precise_now();
  if (!lock || finished_ || start < next_interim_) return;
  record::Process process = snapshot(ledger);
  if (std::exchange(process.complete, false)) process.incomplete_cause = "it was written while the process was running";
  write(process);
  const uint64_t end = system::precise_now();
  next_interim_ = end + std::max(kLeastPause, (end - start) * kPausePerWork);
}

void ReportFiles::write_final(const record::Process& process) {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  if (!write(process)) {
    const std::string cause = cannot_write();
    // A whole ledger holds the same facts.
    if (!failed() && !system::exists(storage_.path())) {
      system::say(cause + ". There is no report; set GPULEAK_DIR to a writable folder with free space");
      write_failed_ = true;
    }
    return;
  }
  // A ledger wins over the report, so one that is partial, or out of other hosts' reach, must go.
  if (on_node_) unlink((stem_ + ".pointer").c_str());
  if (on_node_ || failed()) storage_.remove();
}

bool ReportFiles::write(const record::Process& process) {
  if (!prepare_folder()) return false;
  if (system::replace_file(stem_ + ".json", record::to_json_text(process))) return true;
  const int error = errno;
  if (!system::exists(storage_.path())) leave_empty(stem_ + ".json");
  errno = error;
  return false;
}

record::Process ReportFiles::snapshot(ledger::Ledger& ledger, uint32_t checkpoint) const {
  for (int tries = 1;; ++tries) {
    try {
      return record::read_own_ledger(ledger.pieces(), identity_, checkpoint);
    } catch (const FormatError&) {
      // A record referred to a piece that was added meanwhile.
      if (tries == 8) throw;
    }
  }
}

}  // namespace gpuleak::recorder
