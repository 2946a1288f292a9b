#include "report/cli/launch/witness.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <utility>

#include "report/cli/launch/job_folder.h"
#include "report/format/announcement.h"
#include "report/format/ledger_file.h"
#include "report/format/variables.h"

namespace gpuleak::cli {
namespace {

std::string new_address() {
  std::random_device random;
  return fmt::format("gpuleak.{:08x}{:08x}:{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

Witness::Witness(const std::filesystem::path& folder, const HeldSignals& /*signals*/)
    : folder_(std::filesystem::absolute(folder)),
      start_unix_time_(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()),
      address_(new_address()),
      survivors_(fmt::format("{}={}", variable::kRunSocket.name, address_)),
      socket_(listen_for_announcements(address_)),
      exits_(socket_),
      first_folder_(open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  fcntl(socket_, F_SETOWN, getpid());
  fcntl(socket_, F_SETFL, O_ASYNC | O_NONBLOCK);
}

Witness::~Witness() {
  close(socket_);
  close(first_folder_);
}

void Witness::listen() {
  while (receive()) {
  }
  for (const ExitWatch::Exit& exit : exits_.collect()) record_exit(exit.pid, exit.status);
}

bool Witness::receive() {
  std::array<char, 16384> datagram{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(int))> sender{};
  iovec into{datagram.data(), datagram.size()};
  msghdr message{};
  message.msg_iov = &into;
  message.msg_iovlen = 1;
  message.msg_control = sender.data();
  message.msg_controllen = sender.size();
  const ssize_t size = recvmsg(socket_, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0) return false;
  exits_.add_sender(message);
  if (const auto news = parse_announcement(address_, {datagram.data(), static_cast<size_t>(size)}))
    heard_.push_back({std::string(news->process), news->stem, std::string(news->fault)});
  return true;
}

void Witness::record_exit(uint32_t pid, int32_t status) const {
  ledger::record_departure(folder_.c_str(), {pid, start_unix_time_, ledger::Ending::exited, status});
}

void Witness::conclude(report::RunFile& run) {
  if (run.ending.exit_status) record_exit(run.child.pid, *run.ending.exit_status);
  run.survivors = survivors_.await([this] {
    listen();
    return !HeldSignals::asked_to_stop();
  });
  stop_listening();
  run.losses = losses();
  make_named_folder(folder_);
}

// A survivor must not wait at a queue that nobody reads, and a last SIGIO must not be taken for another's signal.
void Witness::stop_listening() {
  listen();
  close(std::exchange(socket_, -1));
  sigset_t input;
  sigemptyset(&input);
  sigaddset(&input, SIGIO);
  const timespec at_once{};
  sigtimedwait(&input, nullptr, &at_once);
}

bool Witness::folder_is_the_same() const {
  struct stat first {};
  struct stat now {};
  return fstat(first_folder_, &first) == 0 && stat(folder_.c_str(), &now) == 0 && first.st_dev == now.st_dev &&
         first.st_ino == now.st_ino;
}

std::vector<std::string> Witness::losses() const {
  if (first_folder_ >= 0 && !folder_is_the_same()) {
    return {
        fmt::format("{}: the folder was deleted or moved during the run, with what was recorded until then; name "
                    "one that the command leaves alone with --dir",
                    folder_.string())};
  }
  std::vector<std::string> sentences;
  for (const Heard& heard : heard_) {
    // By name alone, as a container may know the folder by another path.
    const auto arrived = [&](const char* ending) {
      std::error_code ignored;
      return std::filesystem::exists((folder_ / heard.stem.filename()) += ending, ignored);
    };
    // The pointer first: another rank's wrapper may be replacing it with the ledger.
    if (!heard.stem.empty() && std::ranges::any_of(std::array{".pointer", ".ledger", ".json"}, arrived)) continue;
    std::string why = "could not record: " + heard.fault + "; name a folder that it can write to with --dir";
    if (heard.fault.empty() && heard.stem.parent_path() != folder_) {
      why = fmt::format("recorded into {}, which is not this run's folder; leave {} as `gpuleak run` sets it",
                        heard.stem.parent_path().string(), variable::kDir.name);
    } else if (heard.fault.empty()) {
      why = fmt::format(
          "its record {}.* is gone: it was deleted, or written inside a container; name a folder that "
          "every process shares and leaves alone with --dir",
          heard.stem.string());
    }
    sentences.push_back(fmt::format("{} used CUDA, but {}", heard.process, why));
  }
  return sentences;
}

}  // namespace gpuleak::cli
