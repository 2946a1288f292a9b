// Reads this process's memory through the kernel, so that no address can fault and no checker objects.
#pragma once
#include <fcntl.h>
#include <unistd.h>

#include <cstdint>

#include "interpose/system/files.h"

namespace gpuleak::system {

class MemoryFile {
 public:
  explicit operator bool() const { return static_cast<bool>(file_); }

  // The number of bytes up to the first that is not there.
  size_t read(uintptr_t address, void* into, size_t size) const {
    const ssize_t done = pread(file_.descriptor(), into, size, static_cast<off_t>(address));
    return done > 0 ? static_cast<size_t>(done) : 0;
  }

  // What is not there reads as zeros.
  template <class Value = uintptr_t>
  Value at(uintptr_t address) const {
    Value value{};
    read(address, &value, sizeof value);
    return value;
  }

 private:
  File file_{"/proc/self/mem", O_RDONLY};
};

}  // namespace gpuleak::system
