// Reads the calling thread's CPython frames from the interpreter's own memory, with or without the GIL.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "report/format/process_record.h"

namespace gpuleak::python {

struct Layout;

// It has no padding, and equal bytes mean the same source position.
struct RawFrame {
  const void* code;
  uint32_t instruction;
  uint32_t entry;        // as PythonFrame::entry
  uint64_t fingerprint;  // tells apart code objects that had the same address at different times
};

struct Glance {
  uint64_t digest = 0;  // of the frames' code and instructions, by their addresses
  size_t count = 0;
};

// Where a thread's frames lay last time. Most still do, and can be fetched at once instead of one after another.
struct FrameTrail {
  size_t count = 0;
  std::array<const void*, 128> frames{};
};

class Interpreter {
 public:
  // `find_symbol` gives the address of a global symbol, or null. Nullopt if there is no Python in the process.
  static std::optional<Interpreter> find(const std::function<void*(const char*)>& find_symbol);

  bool supported() const { return layout_ != nullptr; }
  std::string version() const;
  // Null unless it is supported.
  const Layout* layout() const { return layout_; }
  bool is_ending() const {
    return supported() && __atomic_load_n(finalizing_thread_state_, __ATOMIC_RELAXED) != nullptr;
  }

  // Innermost frame first; 0 if unsupported or this thread runs no Python. It does not allocate.
  size_t walk(std::span<RawFrame> out) const noexcept;

  // Far quicker than `walk`, since it reads no code object. It lists them in `codes`.
  Glance glance(std::span<const void*> codes, FrameTrail& trail) const noexcept;
  // These two are for a code object of that list.
  uint64_t fingerprint(const void* code) const;
  bool is_installed(const void* code) const;

  // Only right after `walk` and on the same thread, whose frames keep the code objects alive.
  record::PythonFrame describe(const RawFrame&) const;

 private:
  bool is_freed_by_shutdown(const void* thread_state) const;
  const void* innermost_frame() const;

  const Layout* layout_ = nullptr;
  const void* (*this_thread_state_)() = nullptr;
  const void* const* finalizing_thread_state_ = nullptr;
  const void* code_type_ = nullptr;
  char version_[32] = {};
  bool free_threaded_ = false;
};

}  // namespace gpuleak::python
