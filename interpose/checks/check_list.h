// Hands each event to the checks that hear it. That is settled at compile time, so an event that none hears is free.
//
// A check is a class with an `on(auto& call, const Event&)` for each event of events.h that it hears. A process has one
// object of it, which all threads call. If it has a struct PerThread, each thread has one of those too. `call` offers:
//   tracker()     the model
//   caller()      the thread, time and stack; the first use takes the stack, so leave it until there is a fault
//   per_thread()  converts to the check's PerThread&
#pragma once

namespace gpuleak::checks {

template <class Check, class Event>
concept Hears = requires(Check& check, int& any_call, const Event& event) {
  check.on(any_call, event);
};

template <class Check>
struct PerThreadOf {};

template <class Check>
requires requires { typename Check::PerThread; }
struct PerThreadOf<Check> : Check::PerThread {};

template <class... Checks>
class CheckList : Checks... {
 public:
  struct PerThread : PerThreadOf<Checks>... {};

  // Lets a hook skip work whose only purpose is an event.
  template <class Event>
  static constexpr bool kHears = (Hears<Checks, Event> || ...);

  [[gnu::always_inline]] void tell(auto& call, const auto& event) { (tell_one<Checks>(call, event), ...); }
  // In the list's order, until one says yes.
  [[gnu::always_inline]] bool ask(auto& call, const auto& event) { return (ask_one<Checks>(call, event) || ...); }

 private:
  template <class Check, class Event>
  [[gnu::always_inline]] void tell_one(auto& call, const Event& event) {
    if constexpr (Hears<Check, Event>) static_cast<Check&>(*this).on(call, event);
  }

  template <class Check, class Event>
  [[gnu::always_inline]] bool ask_one(auto& call, const Event& event) {
    if constexpr (Hears<Check, Event>) return static_cast<Check&>(*this).on(call, event);
    return false;
  }
};

}  // namespace gpuleak::checks
