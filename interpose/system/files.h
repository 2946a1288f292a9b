// File access that the program cannot notice: no signal, no cancellation, no descriptor left open.
#pragma once
#include <csignal>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::system {

// Holds off thread cancellation, and swallows the SIGPIPE or SIGXFSZ that our own writes may raise.
class Undisturbed {
 public:
  Undisturbed();
  ~Undisturbed();
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;

 private:
  sigset_t mask_before_{};
  sigset_t pending_before_{};
  int cancel_state_ = 0;
};

class File {
 public:
  // It never follows a link in the last place of the path when it opens for writing, and creates files private.
  File(const std::string& path, int flags);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  bool write(std::string_view content) const;

 private:
  Undisturbed undisturbed_;
  int descriptor_;
};

// Empty if it cannot be read.
std::string read_file(const std::string& path);
// Readers see the old content or the new, never a part. On failure errno says why.
bool replace_file(const std::string& path, std::string_view content);
bool exists(const std::string& path);
// "." if it has no name.
std::string working_directory();
std::vector<std::string> command_line();

// Notes which file stderr is, so that `say` stays silent if the program reuses the descriptor.
void remember_stderr();
// One line, with control characters replaced.
void say(std::string_view message);

}  // namespace gpuleak::system
