#include "report/format/report_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

namespace gpuleak {

bool make_report_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0) return false;
  const int error = errno;
  // Someone may have put a link in the folder's place already.
  if (const int folder = open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); folder >= 0) {
    if (const int file = openat(folder, kIgnoreFile, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600); file >= 0) {
      constexpr std::string_view kEverything = "*\n";
      [[maybe_unused]] const ssize_t written = write(file, kEverything.data(), kEverything.size());
      close(file);
    }
    close(folder);
  }
  errno = error;
  return true;
}

}  // namespace gpuleak
