#pragma once
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace gpuleak::system {

// A futex call that wakes and moves nobody still reads its word. Every sandbox allows it, and it is ten times as quick
// as having the kernel copy the memory.
inline bool is_readable(uint64_t address) {
  uint32_t other = 0;
  const uint64_t word = address / sizeof other * sizeof other;
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, &other, 0L) == 0 || errno != EFAULT;
}

}  // namespace gpuleak::system
