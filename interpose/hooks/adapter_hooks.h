// Passes a framework's call to its adapter, and then on to the framework.
#pragma once
#include "interpose/hooks/row.h"

namespace gpuleak::hooks {

// The signature of the function that a listener hears.
template <class... Args>
auto heard_by(void (*listener)(recorder::CallName&, Args...)) -> void (*)(Args...);

template <auto kListener>
struct Tells : BasicHook {
  template <class Hook, class... Args>
  static void run(Row& row, const void* /*origin*/, void (*real)(Args...), Args... args) {
    kListener(row.name, args...);
    real(args...);
  }
};

}  // namespace gpuleak::hooks
