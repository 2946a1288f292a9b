// Walks the native stack: with libunwind if it can be loaded, else with glibc's backtrace.
#pragma once
#include <cstddef>
#include <span>

namespace gpuleak::stack {

// Calls the loader, so no lock may be held. True if libunwind serves.
bool load_libunwind();
// For good. libunwind's caches go stale when code takes the place of unloaded code, and its locks across a fork.
void abandon_libunwind();
// Return addresses, innermost first.
size_t unwind(std::span<void*> into);

}  // namespace gpuleak::stack
