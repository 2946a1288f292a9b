// Keeps pages of code writable while it lives, since changing their protection costs far more than a patch does. They
// stay executable throughout, for the threads that are running in them. It allocates no heap.
#pragma once
#include <array>

#include "interpose/hooks/machine_code.h"

namespace gpuleak::hooks {

uintptr_t page_size();
inline uintptr_t page_of(uintptr_t address) { return address / page_size() * page_size(); }

class WritableCode {
 public:
  struct Pages {
    uintptr_t start = 0;
    uintptr_t end = 0;
  };

  WritableCode() = default;
  WritableCode(const WritableCode&) = delete;
  WritableCode& operator=(const WritableCode&) = delete;
  ~WritableCode() { protect(); }

  static Pages pages_of(uintptr_t address, size_t size);
  static bool lies_in_one_word(uintptr_t address, const Code& code) {
    return address % sizeof(uint64_t) + code.size <= sizeof(uint64_t);
  }

  // These three return false if the system forbids it.
  bool include(Pages pages);
  // To a place where no thread can be.
  bool write_unused(uintptr_t address, const Code& code);
  // Also false if it does not lie in one word.
  bool write_atomically(uintptr_t address, const Code& code);

 private:
  void protect();

  std::array<Pages, 16> open_{};
  size_t count_ = 0;
};

}  // namespace gpuleak::hooks
