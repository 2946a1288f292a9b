#pragma once
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace gpuleak::system {

// The kernel is given its page as a path, which it must read before it finds anything else wrong.
inline bool is_readable(uint64_t address) {
  constexpr uint64_t kLongestPath = 4096;
  constexpr int kNoFolder = -1;
  return syscall(SYS_faccessat, kNoFolder, address / kLongestPath * kLongestPath, F_OK) == 0 || errno != EFAULT;
}

}  // namespace gpuleak::system
