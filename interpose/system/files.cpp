#include "interpose/system/files.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>

namespace gpuleak::system {
namespace {

constexpr std::array kWriteSignals = {SIGPIPE, SIGXFSZ};

struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;
  bool operator==(const FileIdentity&) const = default;
};
constinit FileIdentity first_stderr;

FileIdentity identify_stderr() {
  struct stat status {};
  return fstat(STDERR_FILENO, &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity{};
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

}  // namespace

Undisturbed::Undisturbed() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : kWriteSignals) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask_before_);
  sigpending(&pending_before_);
}

Undisturbed::~Undisturbed() {
  const int error = errno;
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : kWriteSignals) {
    if (sigismember(&pending, signal) == 0 || sigismember(&pending_before_, signal) != 0) continue;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, signal);
    const timespec at_once{};
    sigtimedwait(&ours, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  pthread_setcancelstate(cancel_state_, nullptr);
  errno = error;
}

File::File(const std::string& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC | ((flags & O_ACCMODE) != O_RDONLY ? O_NOFOLLOW : 0), 0600)) {}

File::~File() {
  const int error = errno;
  if (descriptor_ >= 0) close(descriptor_);
  errno = error;
}

bool File::write(std::string_view content) const { return write_all(descriptor_, content); }

std::string read_file(const std::string& path) {
  constexpr size_t kStep = 4096;
  const File file(path, O_RDONLY);
  std::string content;
  for (ssize_t got = file ? 1 : 0; got > 0 || (got < 0 && errno == EINTR);) {
    const size_t size = content.size();
    content.resize(size + kStep);
    got = read(file.descriptor(), &content[size], kStep);
    content.resize(size + static_cast<size_t>(got > 0 ? got : 0));
  }
  return content;
}

bool replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + "." + std::to_string(syscall(SYS_gettid)) + ".tmp";
  const File file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return false;
  if (file.write(content) && rename(draft.c_str(), path.c_str()) == 0) return true;
  const int error = errno;
  unlink(draft.c_str());
  errno = error;
  return false;
}

bool exists(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

std::string working_directory() {
  const std::unique_ptr<char, decltype(&std::free)> path(getcwd(nullptr, 0), std::free);
  return path ? path.get() : ".";
}

std::vector<std::string> command_line() {
  const std::string text = read_file("/proc/self/cmdline");
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) words.emplace_back(&text[start]);
  if (words.empty()) words.emplace_back(program_invocation_name);
  return words;
}

void remember_stderr() { first_stderr = identify_stderr(); }

void say(std::string_view message) {
  if (identify_stderr() != first_stderr) return;
  std::string line = "gpuleak: ";
  for (const char c : message) line += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  const Undisturbed undisturbed;
  write_all(STDERR_FILENO, line + '\n');
}

}  // namespace gpuleak::system
