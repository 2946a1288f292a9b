// The runtime's calls that are watched once they can no longer reach the driver, and the hook that they all share.
#pragma once
#include <span>
#include <string_view>

#include "interpose/hooks/row.h"

namespace gpuleak::hooks {

struct RuntimeCall {
  recorder::CallName name;
  int row = -1;                       // of the driver's call whose twin it is, if that is hooked
  Resource uses = Resource::unknown;  // the handle among its arguments
  uint8_t word = 0;                   // which of their machine words is that handle, or what it releases

  Effect effect() const;
  Resource resource() const;
};

std::span<RuntimeCall> runtime_calls();
// By its symbol, which may be that of its form for per-thread streams. Null if it is not watched.
RuntimeCall* find_runtime_call(std::string_view symbol);

// One diverted function.
struct Diversion {
  RuntimeCall* call;
  void* function;
  void* original = nullptr;  // runs the function as it was
};

// Takes any runtime call's arguments, and the address of its Diversion in the first floating-point register.
void* runtime_hook();

}  // namespace gpuleak::hooks
