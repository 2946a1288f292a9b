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

// Any result that comes back through a pointer of its caller's. It is passed on in place, and never looked at.
struct ReturnedVector {
  explicit ReturnedVector(int /*status*/) {}
  ReturnedVector(const ReturnedVector&) = delete;
  ~ReturnedVector() {}  // NOLINT(modernize-use-equals-default)
  std::array<void*, 3> pointers{};
};

// A `Scope` lives for as long as the call.
template <class Scope>
struct LastsFor : BasicHook {
  template <class Hook, class Result, class... Args>
  static Result run(Row& row, const void* /*origin*/, Result (*real)(Args...), Args... args) {
    const Scope scope(row.name);
    return real(args...);
  }
};

}  // namespace gpuleak::hooks
