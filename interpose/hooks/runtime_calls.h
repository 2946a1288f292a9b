// The runtime's calls that are watched once they can no longer reach the driver, and the hook that they all share.
#pragma once
#include <span>
#include <string_view>

#include "interpose/recorder/call.h"

namespace gpuleak::hooks {

struct RuntimeCall {
  enum Effect : uint8_t { acquires, releases, uses };

  recorder::CallName name;
  Effect effect;
  Resource resource = Resource::unknown;
  uint8_t word = 0;  // which of the machine words of its arguments is that resource
};

std::span<RuntimeCall> runtime_calls();
// By its symbol, which may be that of the twin for per-thread streams. Null if it is not watched.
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
