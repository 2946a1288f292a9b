#include "interpose/recorder/report_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "interpose/recorder/identity.h"
#include "interpose/recorder/options.h"
#include "interpose/system/clock.h"
#include "interpose/system/files.h"
#include "report/format/process_json.h"

namespace gpuleak::recorder {
namespace {

constexpr mode_t kPrivate = 0700;
constexpr const char* kDraft = ".ledger.tmp";

// On failure errno says why.
bool prepare_folder() {
  const std::string& folder = options().folder;
  for (size_t slash = 0; !system::exists(folder) && slash != std::string::npos;) {
    slash = folder.find('/', slash + 1);
    if (mkdir(folder.substr(0, slash).c_str(), kPrivate) != 0 && errno != EEXIST && slash == std::string::npos) {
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

std::string plain_stem(const record::Identity& identity) {
  std::string host = identity.host;
  std::ranges::replace(host, '/', '-');
  return options().folder + "/" + host + "." + std::to_string(identity.pid);
}

std::string cannot_write() { return "cannot write to " + options().folder + ": " + std::strerror(errno); }

// Needs no free block. A reader takes it for damaged evidence, where no file at all would go unnoticed.
void leave_empty(const std::string& path) { const system::File empty(path, O_WRONLY | O_CREAT | O_EXCL); }

}  // namespace

void leave_marker() {
  const record::Identity identity = identify_process();
  if (prepare_folder()) system::replace_file(plain_stem(identity) + ".marker", record::marker_text(identity));
}

ReportFiles::ReportFiles(const record::Identity& identity) : identity_(identity) {
  stem_ = plain_stem(identity);
  if (!prepare_folder() || !claim_stem()) {
    storage_.fail(cannot_write());
    return;
  }
  const bool beside_report = options().ledger_folder.empty() && ledger::safe_to_map(options().folder);
  if (beside_report && storage_.create(stem_ + kDraft)) return;
  on_node_ = create_on_node();
  if (!on_node_) storage_.fail("cannot keep a ledger for " + options().folder + ": " + std::strerror(errno));
}

// A pid comes back after exec, in a reused folder, and in containers that share a host name.
bool ReportFiles::claim_stem() {
  const std::string plain = plain_stem(identity_);
  for (int n = 2;; stem_ = plain + "." + std::to_string(n++)) {
    if (const system::File claim(stem_ + ".claim.tmp", O_WRONLY | O_CREAT | O_EXCL); !claim) {
      if (errno == EEXIST) continue;
      return false;
    }
    const auto taken = [this](const char* ending) { return system::exists(stem_ + ending); };
    if (!taken(".ledger") && !taken(".json") && !taken(".pointer") && !taken(kDraft)) return true;
    unlink((stem_ + ".claim.tmp").c_str());
  }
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
  unlink((stem_ + ".claim.tmp").c_str());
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
